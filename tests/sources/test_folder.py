import pytest

from aioverlay.core.errors import InputError
from aioverlay.sources import folder
from aioverlay.sources.load import load_pages


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))

    def make(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return make


async def titles(path):
    return [page.title for page in await load_pages(str(path))]


async def test_a_file_is_one_page(make):
    assert await titles(make({"a.md": "# Tides"}) / "a.md") == ["Tides"]


async def test_a_folder_gives_its_readable_files_by_their_paths(make):
    names = ["b.md", "README", "src/a.py", ".env", ".secret/c.md", "id_rsa", "server.pem", "~$draft.docx"]
    root = make(dict.fromkeys(names, "# Words"))
    (root / "link.md").symlink_to(root / ".env")
    (root / "loop").symlink_to(root)
    assert await titles(root) == ["README", "b.md", "src/a.py"]


async def test_numbers_in_names_are_taken_in_order(make):
    names = ["chapter 1.md", "chapter 2.md", "chapter 10.md", "notes².md"]
    assert await titles(make(dict.fromkeys(names, "Words"))) == names


async def test_empty_files_are_passed_over_in_silence(make):
    told = []
    assert len(await load_pages(str(make({"__init__.py": "", "a.py": "a = 1"})), told.append)) == 1 and not told


async def test_what_git_ignores_is_left_out(make):
    rules = {
        ".gitignore": "build/\n*.log\n/top.md\nbad\\\n!\n",
        "docs/.gitignore": "!keep.log\n",
        ".git/info/exclude": "mine.md\n",
        ".config/git/ignore": "*.txt\n",
    }
    names = ["top.md", "mine.md", "build/a.md", "docs/top.md", "docs/a.log", "docs/keep.log", "docs/a.txt"]
    root = make(rules | dict.fromkeys(names, "Words"))
    assert await titles(root) == ["docs/keep.log", "docs/top.md"]
    assert await titles(root / "docs") == ["keep.log", "top.md"]
    assert await titles(root / "build") == ["a.md"]


async def test_a_file_that_cannot_be_read_is_named_and_left_out(make):
    told = []
    pages = await load_pages(str(make({"a.md": "Words", "b.pdf": "%PDF-1.4"})), told.append)
    assert len(pages) == len(told) == 1 and "b.pdf is a damaged PDF" in told[0]


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_ENTRIES", "MAX_BYTES"])
async def test_a_folder_past_a_limit_is_refused(make, monkeypatch, limit):
    monkeypatch.setattr(folder, limit, 2)
    with pytest.raises(InputError, match=r"limit.*smaller folder"):
        await titles(make({f"{n}.md": "Words" for n in range(3)}))


async def test_an_empty_folder_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no readable files"):
        await titles(tmp_path)
