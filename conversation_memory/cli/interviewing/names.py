"""The file of links, when a participant leaves."""

from ...errors import InputError
from ...webchat.links import Links
from ..transcripts import tell


def take_names_off(links: Links, *, everyone: bool = False) -> None:
    """Trouble with the file must not stand in the way of an erasure."""
    try:
        links.refresh()
        if everyone:
            links.clear()
    except (InputError, OSError) as error:
        tell(f"{links.path} was left as it is, and may still hold a name. {error}")
