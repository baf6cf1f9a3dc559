"""Draws static/icons/ from static/icon.svg, for the Listen page on a home screen: `python -m scripts.icons`."""

from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.chromium import launch

STATIC = Path(__file__).resolve().parents[1] / "static"
#: Pixels, the share that the drawing takes, and what is behind it. A mask may cut off all but a circle of 80%.
ICONS = {
    "192": (192, 1.0, "none"),
    "512": (512, 1.0, "none"),
    "maskable": (512, 0.6, "#f6f6f3"),
    "apple": (180, 0.7, "#f6f6f3"),
}


def main() -> None:
    with sync_playwright() as playwright:
        page = launch(playwright).new_page()
        for name, (pixels, share, background) in ICONS.items():
            page.set_viewport_size({"width": pixels, "height": pixels})
            style = f"body {{ margin: {50 - 50 * share}vw; background: {background} }} svg {{ display: block }}"
            page.set_content(f"<!doctype html><style>{style}</style>{(STATIC / 'icon.svg').read_text()}")
            page.screenshot(path=STATIC / "icons" / f"{name}.png", omit_background=True)


if __name__ == "__main__":
    main()
