import os
import sys
from io import BytesIO
from random import Random
from zipfile import ZipFile

import pytest

from kaiverse.memory.documents.parsers import read_passages
from kaiverse.memory.documents.passages import MAX_PASSAGE_CHARS

NOTE = "# Café\n\nThe kiln is fired on Sundays.\n"


def pdf(text, password=None):
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    def entry(**fields):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in fields.items()})

    writer, content, file = PdfWriter(), ContentStream(None, None), BytesIO()
    page = writer.add_blank_page(400, 200)
    font = entry(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = entry(Font=entry(F1=font))
    content.set_data(f"BT /F1 12 Tf 10 100 Td ({text}) Tj ET".encode())
    page.replace_contents(content)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


def docx(*paragraphs):
    body = "".join(
        f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'
        for style, text in paragraphs
    )
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        )
    return file.getvalue()


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", NOTE.encode()),
        ("A.MD", NOTE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.txt", NOTE.encode("utf-16")),
        ("a.txt", NOTE.encode("cp1252")),
        ("a.md", "---\ndraft: true\n---\nCafé\n====\n\nThe kiln is fired on Sundays.".encode()),
        ("a.html", b"<h1>Caf&eacute;</h1><script>x()</script><p>The <b>kiln</b> is\n fired on Sundays.</p>"),
        ("a.htm", b"<title>Cafe&#769;</title><p>The kiln is fi&shy;red on&nbsp;Sundays.<p hidden>No."),
        ("a.html", ("<h1>Café</h1>" + "<span>" * 3000 + "The kiln is fired on Sundays.").encode()),
        ("a.html", "<table><td><h1>Café</h1><table><td>The kiln is fired on Sundays.".encode()),
        ("a.md", NOTE.replace("é", "e\u0301").replace("fired", "\ufb01r&shy;ed").encode()),
        ("a.txt", "Café\n--------\nThe kiln is fired on Sundays.\n-----\n".encode()),
        ("a.txt", NOTE.replace("kiln", "\x1b[1;32mkiln\x1b[0m").encode()),
        ("README", NOTE.encode()),
        ("a.docx", docx(("Heading1", "Café"), ("Normal", "The kiln is fired on Sundays."))),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_variants_of_a_file_read_alike(docs, name, data):
    (docs / name).write_bytes(data)
    assert read_passages(docs / name) == [(("Café",), "The kiln is fired on Sundays.")]


def test_long_text_is_cut_between_sentences(docs):
    (docs / "a.txt").write_text("The tide comes in and goes out. " * 100)
    passages = read_passages(docs / "a.txt")
    assert all(len(text) <= MAX_PASSAGE_CHARS and text.endswith("out.") for _, text in passages)
    assert sum(text.count("tide") for _, text in passages) == 100


def test_changed_and_deleted_files_are_noticed(store, docs):
    library = store.library(docs)
    assert library.answer("when is the kiln fired?") is library.sample(Random(1)) is None
    (docs / "a.md").write_text(NOTE, "utf-8")
    assert library.answer("when is the kiln fired?").source == "a.md"
    (docs / "a.md").write_text(NOTE.replace("Sundays", "Mondays"), "utf-8")
    assert library.answer("when is the kiln fired?").text == "The kiln is fired on Mondays."
    assert library.sample(Random(1)).text == "The kiln is fired on Mondays."
    (docs / "a.md").unlink()
    assert library.answer("when is the kiln fired?") is None


def test_an_unreadable_file_is_named_once_and_stops_nothing(store, docs, caplog):
    (docs / "broken.pdf").write_bytes(b"%PDF-1.4 no more")
    (docs / "old").mkdir()
    (docs / "old/kiln.pdf").write_bytes(pdf("The kiln is fired on Sundays."))
    for _ in range(2):
        assert store.library(docs).answer("when is the kiln fired?").source == "old/kiln.pdf"
    assert caplog.text.count("broken.pdf") == 1


def test_a_link_out_of_the_folder_is_not_read(store, docs, tmp_path):
    (tmp_path / "private.md").write_text(NOTE, "utf-8")
    (docs / "link.md").symlink_to(tmp_path / "private.md")
    assert store.library(docs).answer("when is the kiln fired?") is None


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.html", "<table><tr><th>Glaze<th>Cone<tr><td>Ash<td>10<tr><td>Tin<td>10"),
        ("a.html", "<table><tr><th>Glaze<th>Cone<tr><td>A<b>sh<td rowspan=2>10<tr><td><p>Tin"),
        ("a.md", "| Glaze | Cone |\n|---|---|\n| Ash | 10 |\n| Tin | 10 |"),
        ("a.csv", "Glaze,Cone\nAsh,10\nTin,10"),
        ("A.CSV", '\ufeffsep=;\r\nGlazes 2026;\r\n;\r\nGlaze;Cone\r\n"Ash";10\r\n;\r\nTin;10\r\n'),
        ("a.tsv", "Glaze\tCone\nAsh\t10\nTin\t10"),
        ("a.json", '[{"Glaze": "Ash", "Cone": 10}, {"Glaze": "Tin", "Cone": 10, "Note": null}]'),
        ("a.jsonl", '{"Glaze": "Ash", "Cone": 10}\n\n{"Glaze": "Tin", "Cone": 10}'),
    ],
)
def test_a_row_is_a_passage_with_the_names_of_its_columns(docs, name, text):
    (docs / name).write_bytes(text.encode())
    assert [it.text for it in read_passages(docs / name)] == ["Glaze: Ash; Cone: 10", "Glaze: Tin; Cone: 10"]


def test_a_long_table_with_no_end_tags_has_a_passage_a_row(docs):
    (docs / "a.html").write_text("<table>" + "".join(f"<tr><td>Pot {n}<td>{n} kg" for n in range(500)))
    assert [it.text for it in read_passages(docs / "a.html")] == [f"Pot {n}; {n} kg" for n in range(500)]


def test_a_nested_object_says_whose_it_is(docs):
    (docs / "a.json").write_text('{"name": "Kiln", "opening_hours": {"days": ["Sat", "Sun"], "fee": 1.50}}')
    assert read_passages(docs / "a.json")[1].text == "Kiln, opening hours: days: Sat, Sun; fee: 1.50"


@pytest.mark.parametrize("line", ["The key is under the mat", "Gate code: 4821", "Shut on Mondays."])
def test_a_line_above_a_rule_is_no_heading(docs, line):
    (docs / "a.txt").write_text(f"{line}\n-----\nDogs are welcome.")
    assert read_passages(docs / "a.txt") == [((), line), ((), "Dogs are welcome.")]


def test_an_odd_name_an_encrypted_file_and_a_decomposed_question_are_no_obstacle(store, docs):
    (docs / "kiln\xa0notes.pdf").write_bytes(pdf("The kiln is fired on Sundays.", password=""))
    (docs / "staff.csv").write_text("Name;Phone\nZoë;555 0101\nBob;555 0199", "utf-8")
    assert store.library(docs).answer("when is the kiln fired?").source == "kiln\xa0notes.pdf"
    assert "0101" in store.library(docs).answer("what is Zoe\u0308's phone number?").text


def test_each_file_that_is_not_read_gets_a_warning_with_the_cause(store, docs, tmp_path, caplog):
    unread = {
        "a.xlsx": (b"PK", "only these kinds"),
        "b.pdf": (pdf("Secret", password="x"), "it needs a password"),
        "c.docx": (b"old", "it is damaged"),
        "d.json": (b"{\n oops", "line 2 is not valid JSON"),
        "e.csv": (b"a,b\n" + b"x,1\n" * 5001, "it has more than 5,000 records"),
        "program": (b"\x7fELF\0\0", "it is not a text file"),
        "f.md": (b"", "it holds no text"),
    }
    for name, (data, _) in unread.items():
        (docs / name).write_bytes(data)
    (docs / "linked").symlink_to(tmp_path)
    (docs / os.fsdecode(b"caf\xe9.md")).write_text(NOTE, "utf-8")
    assert store.library(docs).answer("when is the kiln fired?") is None
    for warning in [*(f"{name}: {cause}" for name, (_, cause) in unread.items()), "linked: ", "caf?.md: "]:
        assert warning in caplog.text


def test_a_pdf_waits_for_its_extra(open_universe, docs, caplog):
    (docs / "kiln.pdf").write_bytes(pdf("The kiln is fired on Sundays."))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "pypdf", None)
        assert not open_universe(docs=docs)["Leo"].run("when is the kiln fired?").done
    assert "pip install 'kaiverse[documents]'" in caplog.text
    assert "Sundays" in open_universe(docs=docs)["Leo"].run("when is the kiln fired?").outcome
