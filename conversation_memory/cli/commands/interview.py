"""`interview`: people in the terminal or on the web, or a study of model-played personas."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...errors import InputError
from ...extras import needs_extra
from ..options import (
    DEFAULT_BUDGET,
    BaseUrl,
    Budget,
    Condenser,
    Condensing,
    MaxTokens,
    ModelName,
    optional_client,
    required_client,
)
from ..storage import DEFAULT_STORE, StoreUrl, open_memory
from ..studies import AtOnce

if TYPE_CHECKING:
    from ...interviews.guide import Guide, Persona

_STILL_WORTH_HEARING = 90.0  # seconds; a late reply words no probe, but it may report a request to stop


def register(app: typer.Typer) -> None:
    app.command()(interview)


def interview(
    guide: Annotated[
        Path, typer.Argument(help="A list of questions, or TOML with topics, probes and personas.")
    ],
    person: Annotated[
        str | None,
        typer.Option(
            help="Interview this person, or resume; with --web, give them a link. A code such as p12 will do."
        ),
    ] = None,
    persona: Annotated[
        list[str] | None,
        typer.Option(help="A persona's description, or the id of one in the guide. May be repeated."),
    ] = None,
    study: Annotated[
        str | None, typer.Option(help="The study's name. By default, the guide's file name.")
    ] = None,
    max_probes: Annotated[
        int | None,
        typer.Option(min=0, max=20, help="The most probes after a question, in place of the guide's."),
    ] = None,
    patience: Annotated[
        float, typer.Option(min=0.1, max=3600, help="The most seconds that a person waits for the model.")
    ] = 6.0,
    concurrency: AtOnce = 4,
    web: Annotated[
        bool, typer.Option("--web", help="Serve a chat page, with a link for each participant.")
    ] = False,
    participants: Annotated[
        int, typer.Option(min=1, max=10_000, help="With --web, how many links there should be in all.")
    ] = 1,
    links: Annotated[
        Path | None,
        typer.Option(help="With --web, the file that keeps the links. At first, STUDY-links.csv."),
    ] = None,
    host: Annotated[str, typer.Option(help="With --web, the address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With --web. 0 takes any free port.")] = 8788,
    public_url: Annotated[
        str | None, typer.Option(help="With --web, the address at which participants reach this server.")
    ] = None,
    coverage: Annotated[
        bool,
        typer.Option("--coverage", help="Interview nobody, but show what became of each question so far."),
    ] = False,
    store: StoreUrl = DEFAULT_STORE,
    base_url: BaseUrl = None,
    model: ModelName = None,
    budget: Budget = DEFAULT_BUDGET,
    max_tokens: MaxTokens = None,
    condenser: Condenser = Condensing.auto,
) -> None:
    """Interview the guide's personas or, if it has none, a person. Run it again to resume."""
    from ...interviews.guide import with_max_probes
    from ...interviews.guide_files import read_guide
    from ..interviewing.study import Fieldwork

    if persona and (person is not None or web):
        raise InputError(f"Give either {'--web' if web else '--person'} or --persona, not both.")
    if not web and (participants > 1 or links or public_url):
        raise InputError("--participants, --links and --public-url need --web.")
    if person is not None and not person.strip():
        raise InputError("--person needs a name or a code, such as p12.")
    plan = read_guide(guide)
    plan = plan if max_probes is None else with_max_probes(plan, max_probes)
    personas = [] if person is not None or web or coverage else _cast(plan, persona or [])
    simulator = required_client(base_url, model, max_tokens=max_tokens) if personas else None
    options: dict[str, Any] = {"budget": budget, "condenser": condenser.value, "background": False}
    with closing(open_memory(store, create=not coverage, **options)) as memory:
        running = Fieldwork(study or guide.stem, plan, memory, patience)
        if coverage:
            return running.print_coverage(person)
        if simulator:
            from ..interviewing.personas import interview_personas

            return interview_personas(running, personas, simulator, concurrency)
        client = optional_client(
            base_url, model, max_tokens=max_tokens, timeout=max(_STILL_WORTH_HEARING, patience), retries=0
        )
        running.remark_on_setup(client)
        if web:
            with needs_extra("proxy"):
                from ..interviewing.web import serve_interviews

            return serve_interviews(running, client, links, person, participants, host, port, public_url)
        from ..interviewing.terminal import interview_in_terminal

        return interview_in_terminal(running, client, person)


def _cast(guide: "Guide", wanted: list[str]) -> list["Persona"]:
    from ...interviews.guide import persona_described

    known = {each.id: each for each in guide.personas}
    for each in wanted:
        if each not in known and (not each.strip() or (known and len(each.split()) == 1)):
            raise InputError(f"--persona needs a description, or one of the guide's ids: {', '.join(known)}.")
    return list(
        dict.fromkeys(known.get(each) or persona_described(each) for each in wanted) or guide.personas
    )
