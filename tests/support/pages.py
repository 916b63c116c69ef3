"""Uses the page as a person does, by its labels."""


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def ask(page, text):
    page.get_by_label("Question", exact=True).fill(text)
    page.keyboard.press("Enter")
    return page.get_by_role("region", name="Result")


def choose_file(page, name, content):
    content = content.encode() if isinstance(content, str) else content
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.get_by_label("Choose a file").set_input_files(file)


def sign_in(page, key):
    page.get_by_label("Access key").fill(key)
    page.keyboard.press("Enter")
