"""What the checks do with a page."""


def address(url, path, query=""):
    """Another page of the viewer whose first page is at `url`."""
    return url.replace("?", f"{path}?") + f"&{query}"


def press_to_go(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click_to_go(page, element):
    with page.expect_navigation():
        element.click()
