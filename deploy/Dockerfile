# From the top of the repository: docker build -f deploy/Dockerfile --target cpu -t tonewire:cpu .
FROM python:3.11-slim-bookworm AS base
RUN pip install --no-cache-dir uv==0.14.0 \
    && useradd --uid 10001 --user-group --create-home tonewire \
    && install -d -o 10001 -g 10001 /data
ENV HF_HUB_DISABLE_TELEMETRY=1 \
    TONEWIRE_DATA_DIR=/data \
    TONEWIRE_LOG_FORMAT=json
WORKDIR /data
ENTRYPOINT ["tonewire"]

FROM base AS trainer
RUN --mount=type=bind,target=/src,rw uv pip install --system --no-cache --compile-bytecode "/src[train]"
USER 10001:10001
CMD ["train", "--help"]

# The CUDA libraries come as wheels, and the driver from the host.
FROM base AS gpu
RUN --mount=type=bind,target=/src,rw uv pip install --system --no-cache --compile-bytecode "/src[gpu]"
# Not `auto`: a worker that was given no GPU should say so, and stop.
ENV TONEWIRE_DEVICE=cuda \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001:10001
CMD ["worker"]

FROM base AS cpu
RUN --mount=type=bind,target=/src,rw uv pip install --system --no-cache --compile-bytecode "/src"
USER 10001:10001
CMD ["worker"]
