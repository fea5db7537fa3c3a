// Draws each canvas from the points in its data attribute. Every point has a link, for the mouse and for Enter.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const percent = (share) => `${+(share * 100).toFixed(1)}%`;
const thousands = (count) => count.toLocaleString("en");
const column = (points, name) => points.map((point) => point[name]);
const period = (point) => `${point.start} to ${point.end}${point.partial ? " (a part)" : ""}`;

const KINDS = {
  share(points) {
    const above = (point) => point.usual_high !== null && point.negative_share > point.usual_high;
    const alone = (at) => (points[at - 1]?.negative_share ?? points[at + 1]?.negative_share ?? null) === null;
    const edge = { borderWidth: 0, pointRadius: 0, pointHoverRadius: 0 };
    return {
      type: "line",
      datasets: [
        {
          data: column(points, "negative_share"),
          borderColor: colour("bad"),
          backgroundColor: colour("bad"),
          borderWidth: Chart.defaults.font.size / 6,
          pointRadius: points.map((point, at) => (above(point) || alone(at) ? 3.5 : 0)),
          clip: false,
        },
        { ...edge, data: column(points, "usual_low") },
        { ...edge, data: column(points, "usual_high"), fill: "-1", backgroundColor: `${colour("band")}cc` },
      ],
      y: { min: 0, suggestedMax: 0.2, ticks: { maxTicksLimit: 6, callback: percent } },
      title: period,
      lines: (point) => [
        point.scored
          ? `${percent(point.negative_share)} negative: ${thousands(point.negative)} of ${thousands(point.scored)}`
          : "Nothing was scored",
        ...(point.usual_high === null ? [] : [`Usually ${percent(point.usual_low)} to ${percent(point.usual_high)}`]),
      ],
    };
  },

  volume(points) {
    const bars = (data, name) => ({
      data,
      backgroundColor: points.map((point) => colour(name) + (point.partial ? "99" : "")),
      categoryPercentage: 0.9,
      barThickness: "flex",
    });
    return {
      type: "bar",
      datasets: [
        bars(column(points, "negative"), "bad"),
        bars(points.map((point) => point.conversations - point.negative), "volume"),
      ],
      y: { stacked: true, ticks: { maxTicksLimit: 6, precision: 0 } },
      title: period,
      lines: (point) => [`${thousands(point.conversations)} conversations, ${thousands(point.negative)} negative`],
    };
  },

  // A point has `values`, one for each line, and `notes` for its tooltip.
  health(points) {
    const values = points.flatMap((point) => point.values).filter((value) => value !== null);
    const round = (share) => Math.min(Math.max(Math.round(share * 10) / 10, 0), 1);
    return {
      type: "line",
      datasets: points[0].values.map((_, line) => ({
        data: points.map((point) => point.values[line]),
        borderColor: colour(["accent", "warn"][line]),
        backgroundColor: colour(["accent", "warn"][line]),
        borderWidth: Chart.defaults.font.size / 6,
        pointRadius: 2,
        clip: false,
      })),
      y: { min: round(Math.min(...values) - 0.07), max: round(Math.max(...values) + 0.07), ticks: { maxTicksLimit: 6, callback: percent } },
      title: period,
      lines: (point) => point.notes,
    };
  },

  mood(points) {
    const tone = (point) => (/negative/.test(point.sentiment) ? "bad" : /positive/.test(point.sentiment) ? "good" : "faint");
    return {
      type: "line",
      datasets: [
        {
          data: column(points, "score"),
          borderColor: colour("volume"),
          pointBackgroundColor: points.map((point) => colour(tone(point))),
          pointBorderWidth: 0,
          pointRadius: 5,
          pointHoverRadius: 7,
          cubicInterpolationMode: "monotone",
          clip: false,
        },
      ],
      y: { min: -1, max: 1, ticks: { stepSize: 1, callback: (score) => ["negative", "neutral", "positive"][score + 1] } },
      title: (point) => `${point.tick}, ${point.sentiment.replace("_", " ")}`,
      lines: (point) => [point.text],
    };
  },
};

// Shades the points of an incident, and draws a line before a point that has a mark, such as a transfer.
const marks = (points) => ({
  id: "marks",
  beforeDraw({ ctx, chartArea: area, scales: { x } }) {
    const width = area.width / points.length;
    let written = 0;
    ctx.save();
    ctx.setLineDash([4, 4]);
    ctx.strokeStyle = colour("faint");
    points.forEach((point, at) => {
      const left = x.getPixelForValue(at) - width / 2;
      ctx.fillStyle = colour(point.incident ? "bad-soft" : "faint");
      if (point.incident) ctx.fillRect(left, area.top, width + 1, area.height);
      if (point.mark) {
        ctx.stroke(new Path2D(`M${left} ${area.top}V${area.bottom}`));
        ctx.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
        const width = ctx.measureText(point.mark).width + 6;
        const from = left + width > area.right ? left - width : left + 6;
        if (from > written) ctx.fillText(point.mark, from, area.top + Chart.defaults.font.size * 1.2);
        written = Math.max(written, from + width);
      }
    });
    ctx.restore();
  },
});

function draw(canvas) {
  const page = getComputedStyle(document.documentElement);
  Object.assign(Chart.defaults.font, { family: page.fontFamily, size: parseFloat(page.fontSize) * 0.82 });
  Chart.defaults.color = colour("faint");

  const points = JSON.parse(canvas.dataset.points);
  const { type, datasets, y, title, lines } = KINDS[canvas.dataset.chart](points);
  const chart = new Chart(canvas, {
    type,
    data: { labels: column(points, "tick"), datasets },
    plugins: [marks(points)],
    options: {
      animation: false,
      locale: "en",
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onClick: (_, [hit]) => hit && location.assign(points[hit.index].link),
      onHover: (_, [hit]) => (canvas.style.cursor = hit ? "pointer" : ""),
      scales: {
        x: {
          stacked: true,
          offset: true,
          grid: { display: false },
          ticks: { maxRotation: 0, autoSkipPadding: 16 },
          afterBuildTicks: (axis) => (axis.ticks = axis.ticks.filter(({ value }) => points[value].tick)),
        },
        y: { ...y, border: { display: false }, grid: { color: colour("line") } },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          padding: 10,
          filter: (_, place) => place === 0,
          callbacks: {
            title: ([item]) => (item ? title(points[item.dataIndex]) : ""),
            label: (item) => lines(points[item.dataIndex]),
          },
        },
      },
    },
  });

  let at = points.length;
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && points[at]) location.assign(points[at].link);
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: points.length }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    at = Math.min(Math.max(next, 0), points.length - 1);
    const active = [{ datasetIndex: 0, index: at }];
    chart.setActiveElements(active);
    chart.tooltip.setActiveElements(active, { x: 0, y: 0 });
    chart.update();
    document.getElementById("spoken").textContent = [title(points[at]), ...lines(points[at])].join(". ");
  });
}

export function drawAll() {
  Object.values(Chart.instances).forEach((chart) => chart.destroy());
  document.querySelectorAll("canvas[data-chart]").forEach(draw);
}
