"""The options that commands share, declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import typer


def text(*names: str, metavar: str, help: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, **more)


def flag(*names: str, help: str) -> Any:
    return typer.Option(*names, help=help)


def _backends() -> list[str]:
    from aioverlay.app.backends import BACKENDS

    return list(BACKENDS)


PageOption = Annotated[
    list[str] | None,
    text("-p", "--page", metavar="URL|PATH|-", help="A page, file or folder to talk about. Repeatable."),
]
ProfileOption = Annotated[str | None, text("--profile", metavar="NAME", help="Use [profiles.NAME] of config.toml.")]
VarOption = Annotated[list[str] | None, text("--var", metavar="K=V", help="Set a template variable. Repeatable.")]
BundleOption = Annotated[
    str | None, text("--bundle", "--ttc-bundle-url", metavar="URL|DIR", help="A persona with its settings.")
]
BackendOption = Annotated[
    str | None,
    text(
        "--backend",
        metavar="NAME",
        help="local, gemini or openai. Default: local, or gemini if you give a key.",
        autocompletion=_backends,
    ),
]
McpOption = Annotated[
    list[str] | None, text("--mcp", metavar="FILE", help="Start the servers of this mcpServers file. Repeatable.")
]
InputDevice = Annotated[str | None, text("--input-device", metavar="D", help="The microphone, by name or index.")]
OutputDevice = Annotated[str | None, text("--output-device", metavar="D", help="The speaker, by name or index.")]
BrowserUrl = Annotated[
    str | None, text("--browser-url", metavar="URL", help="Follow the browser at this DevTools address.")
]
RateOption = Annotated[str | None, text("--rate", metavar="R", help="The on-device voice's speed, from 0.5 to 3.")]
LanguageOption = Annotated[
    str | None,
    text("--language", metavar="CODE|auto", help="de, en, es, fr, it, nl or pt. Default: English and the locale's."),
]
Interactive = Annotated[bool, flag("-i", "--interactive", help="Stay in the REPL afterwards.")]


class Options(NamedTuple):
    """What `talk` and `chat` both take."""

    page: PageOption = None
    browser: Annotated[bool, flag("--browser", help="Follow the active tab of a running Chrome.")] = False
    browser_url: BrowserUrl = None
    persona: Annotated[str | None, text("--persona", metavar="FILE", help="A persona template.")] = None
    system: Annotated[
        str | None, text("-s", "--system", metavar="TEXT", help="The model's instruction, in place of a persona.")
    ] = None
    var: VarOption = None
    bundle: BundleOption = None
    profile: ProfileOption = None
    backend: BackendOption = None
    api_key: Annotated[
        str | None, text("--api-key", metavar="KEY", help="The remote backend's key. Safer: AIOVERLAY_API_KEY.")
    ] = None
    endpoint: Annotated[str | None, text("--endpoint", metavar="URL", help="The remote backend's address.")] = None
    model: Annotated[
        str | None, text("-m", "--model", metavar="NAME", help="On-device: small, a Hugging Face name or a folder.")
    ] = None
    voice: Annotated[str | None, text("--voice", metavar="NAME", help="The voice that answers.")] = None
    rate: RateOption = None
    language: LanguageOption = None
    temperature: Annotated[str | None, text("--temperature", metavar="T", help="Randomness, from 0 to 2.")] = None
    top_k: Annotated[str | None, text("--top-k", metavar="K", help="Sample among the K likeliest tokens.")] = None
    context_window: Annotated[
        str | None, text("--context-window", metavar="N", help="The tokens that a local or served model can take.")
    ] = None
    read_all: Annotated[bool, flag("--read-all", help="Summarise a long input from all of it, not a skim.")] = False
    threads: Annotated[str | None, text("--threads", metavar="N", help="The threads for on-device models.")] = None
    mcp: McpOption = None
    allow: Annotated[
        list[str] | None,
        text("--allow", metavar="SERVER[.TOOL]", help="Run these MCP tools without asking. Repeatable."),
    ] = None
    enable_features: Annotated[
        str | None,
        text("--enable-features", metavar="LIST", help="Chrome's spelling: AiOverlayDialog:api_key/KEY"),
    ] = None
    carry_on: Annotated[bool, flag("-c", "--continue", help="Go on with the latest saved conversation.")] = False
    resume: Annotated[str | None, text("--resume", metavar="ID", help="Go on with a saved conversation.")] = None
    no_save: Annotated[bool, flag("--no-save", help="Keep this conversation out of the history.")] = False
    json: Annotated[bool, flag("--json", help="Print events, one JSON object a line.")] = False
    verbose: Annotated[bool, flag("-v", "--verbose", help="Log to stderr.")] = False

    @property
    def pages(self) -> list[str]:
        return list(filter(None, self.page or ()))

    @property
    def follows_browser(self) -> bool:
        return self.browser or bool(self.browser_url)


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Spell out a command's first parameter, an `Options`, as flags that follow its own."""

    def spelt_out(**values: Any) -> None:
        command(Options(*(values.pop(name) for name in Options._fields)), **values)

    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Options).parameters.values()
    spelt_out.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    spelt_out.__doc__ = command.__doc__
    return spelt_out
