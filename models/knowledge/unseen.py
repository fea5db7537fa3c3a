"""The parts of an HTML page that are no part of its article: code, hidden text and the site around it."""

import re

from selectolax.lexbor import LexborHTMLParser

CONTENT = ":is(main, [role=main]):not([hidden])"
_NEVER_READ = """script, style, template, noscript, iframe, object, svg, canvas, video, audio, select, textarea, rt,
    del, s, strike, [class*=line-through], dialog, nav, [role=navigation], [role=search], [role=dialog],
    [role=alertdialog], [role=menu], [role=contentinfo], [role=complementary], [class*=breadcrumb], .navbar, .nav,
    .menu, .sidebar, .toc, #nav, #menu, #sidebar, #toc, #footer, .skip-link, .skip-navigation, .headerlink, .hash-link,
    [class*=cookie-banner], [id*=cookie-banner], [class*=cookie-consent], #onetrust-consent-sdk, #comments, .comments,
    .article-comments, .article-votes, .article-relatives, .article-sidebar, .article-author, .related-articles"""
"""Code, text that was struck out, navigation, and what help centres put around an article, such as users' comments."""
_HIDDEN = """[hidden], [aria-hidden=true], .sr-only, .visually-hidden, .visibility-hidden, .hidden:not([class*=":"]),
    .d-none:not([class*=d-sm-], [class*=d-md-], [class*=d-lg-])"""
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden|line-through)", re.I)
_SHOWING = re.compile(r"(?<![\w-])(?:display\s*+:\s*+(?!none)|visibility\s*:\s*visible)", re.I)
_STYLE_PARTS = re.compile(r"([^{}]*+)([{}]|$)")
_SIMPLE_SELECTOR = re.compile(r"[a-z]*([.#][A-Za-z_][\w-]*)", re.A)


def remove_unseen(page: LexborHTMLParser) -> None:
    hidden = page.css(", ".join([_HIDDEN, *_hidden_by_styles(page)]))
    hidden += [node for node in page.css("[style]") if _HIDING.search(node.attrs.sget("style"))]
    # A click shows a folded answer or a tab.
    folded = {name for node in page.css("[aria-controls]") for name in node.attrs.sget("aria-controls").split()}
    unseen = [node for node in hidden if node.id not in folded and node.attrs.get("hidden") != "until-found"]
    own = set(page.css(":is(main, [role=main], article, section, blockquote) :is(header, footer, aside)"))
    for node in page.css("header, footer, aside, [role=banner]"):
        if node not in own:  # The site's, though a header may hold the page's title.
            unseen += node.css("a") if node.css_first("h1") else [node]
    unseen += page.css("button:not([aria-expanded], [aria-controls], :is(p, li, td, h2, h3, h4, h5, h6, dt) *)")
    # A page may be saved while a script or a cookie notice still hides all of it.
    around = {page.root, page.body}
    content = page.css_first(CONTENT)
    while content:
        around.add(content)
        content = content.parent
    for node in {*unseen, *page.css(_NEVER_READ)}:
        if node not in around:
            node.decompose(recursive=False)


def _hidden_by_styles(page: LexborHTMLParser) -> list[str]:
    """Classes and ids that the page's own style sheets hide or strike out, and that no other rule shows."""
    hiding: list[re.Match[str]] = []
    shown: set[str] = set()
    for sheet in page.css("style:not([media=print])"):
        inside: list[str] = []
        for text, brace in _STYLE_PARTS.findall(re.sub(r"/\*.*?(?:\*/|$)", "", sheet.text(), flags=re.S)):
            if brace == "{":
                inside.append(text)
            elif inside and (selectors := inside.pop()):
                if _SHOWING.search(text) and not _HIDING.search(text):
                    shown.update(re.findall(r"[.#][\w-]+", selectors))
                elif not inside and _HIDING.search(text):
                    hiding += filter(None, (_SIMPLE_SELECTOR.fullmatch(each.strip()) for each in selectors.split(",")))
    return [selector[0] for selector in hiding if selector[1] not in shown]
