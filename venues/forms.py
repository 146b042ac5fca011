from collections.abc import Iterator
from contextlib import contextmanager

from django import forms

from jobs.errors import UserError


@contextmanager
def errors_shown_on(form: forms.BaseForm) -> Iterator[None]:
    """Puts a service's refusal on the form, which keeps what was typed."""
    try:
        yield
    except UserError as error:
        form.add_error(None, str(error))
