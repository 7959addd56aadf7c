from tests.support.browser import browser, new_page, page, web_stack  # noqa: F401
