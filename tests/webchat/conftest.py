import pytest


@pytest.fixture
def phone(browser):
    """A script error, a policy violation or a request to another address fails the test."""
    contexts, problems = [], []

    def open_page(link, **options):
        contexts.append(
            browser.new_context(viewport={"width": 320, "height": 568}, is_mobile=True, **options)
        )
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda message: "status of" in message.text or problems.append(message.text))
        page.on("request", lambda request: request.url == link or problems.append(request.url))
        page.goto(link)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []
