import random
import unicodedata
from urllib.parse import quote

import pytest

from tracker.errors import UsageError
from tracker.pages import Site, lookalike_sections, matches, section_of

SITE = Site("example.com", ("sort*",))


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("/blog/x", "/blog/x"),
        ("blog/x/", "/blog/x"),
        (" https://WWW.Example.com:443/blog/x/#top ", "/blog/x"),
        ("example.com/blog/x", "/blog/x"),
        ("http://example.com", "/"),
        ("index.html", "/index.html"),
        ("/Blog/X", "/Blog/X"),
        ("/%D1%87%D0%B0%D0%B9", "/чай"),
        ("/blog/x?utm_source=a&gclid=1&yclid=2&sort_by=price", "/blog/x"),
        ("/?p=12&utm_medium=b", "/?p=12"),
        ("/s?b=2&a=1", "/s?a=1&b=2"),
        ("https://shop.example.com/x/", "//shop.example.com/x"),
        ("/s?q=c%2B%2B%20book", "/s?q=c%2B%2B+book"),
        ("/x?from=menu", "/x"),
        ("/list?from=20", "/list?from=20"),
        ("/trains?from=riga&to=oslo", "/trains?from=riga&to=oslo"),
        ("/what%3F", "/what%3F"),
        ("/100%25", "/100%"),
        ("/%F7%E0%E9", "/%F7%E0%E9"),
    ],
)
def test_an_address_has_one_key(typed, key):
    assert SITE.key(typed) == key


def test_an_international_host_is_the_same_in_either_spelling():
    assert Site("пример.рф").key("https://xn--e1afmkfd.xn--p1ai/чай") == "/чай"


@pytest.mark.parametrize(
    "typed", ["", "  ", "ftp://example.com/x", "https://", "http://[bad", "/" + "x" * 9000]
)
def test_what_is_no_page_is_refused(typed):
    with pytest.raises(UsageError):
        SITE.key(typed)


def test_every_spelling_of_a_random_page_gives_its_key():
    rng = random.Random(1)
    for _ in range(2000):
        folders = ["".join(rng.choices("abXY09-_.чаЙё茶é ", k=rng.randint(1, 6))) + "z" for _ in range(3)]
        key = "/" + "/".join(folders[: rng.randint(1, 3)])
        naming = sorted(rng.sample(["p=12", "id=7", "q=чай"], rng.randint(0, 2)))
        parameters = naming + rng.sample(["utm_source=x", "fbclid=1", "sort=up"], rng.randint(0, 2))
        rng.shuffle(parameters)
        path = unicodedata.normalize(rng.choice(["NFC", "NFD"]), key)
        typed = (
            rng.choice(["", "https://example.com", "http://www.example.com", "EXAMPLE.COM"])
            + rng.choice([path, quote(path)])
            + rng.choice(["", "/"])
            + ("?" + "&".join(parameters) if parameters else "")
            + rng.choice(["", "#part"])
        )
        assert SITE.key(typed) == key + ("?" + "&".join(naming) if naming else ""), typed


def test_a_key_typed_again_is_itself():
    rng = random.Random(2)
    pieces = [
        "a",
        "Я",
        "/",
        "%",
        "%25",
        "%2F",
        "%3F",
        "%23",
        "%20",
        "%FF",
        "41",
        "?",
        "&",
        "=",
        "+",
        " ",
        "#",
        ".",
    ]
    for _ in range(5000):
        key = SITE.key("/x" + "".join(rng.choices(pieces, k=rng.randint(0, 8))))
        assert SITE.key(key) == key


@pytest.mark.parametrize(
    ("key", "section"),
    [
        ("/blog/x", "/blog"),
        ("/about", "/"),
        ("/", "/"),
        ("/en-us/blog/x", "/blog"),
        ("/2024/05/post", "/"),
        ("//shop.example.com/tea/green", "//shop.example.com/tea"),
        ("/guides/tea", "/learn"),
    ],
)
def test_a_section_is_the_first_meaningful_folder(key, section):
    assert section_of(key, {"/guides/*": "/learn"}) == section


@pytest.mark.parametrize(
    ("others", "sections"),
    [
        (["/blog/x", "/hr/faq", "/it/faq"], ["/hr", "/it", "/it", "/it-jobs"]),
        (["/en/shop/x"], ["/", "/", "/shop", "/it-jobs"]),
        (["/shop/x", "/laptops"], ["/hr", "/", "/shop", "/it-jobs"]),
    ],
)
def test_a_folder_is_a_language_only_on_a_site_that_shows_it(others, sections):
    pages = ["/hr/payroll", "/it/laptops", "/it/shop/dell", "/it-jobs/x"]
    implied = lookalike_sections([*pages, *others])
    assert [section_of(page, implied) for page in pages] == sections


def test_only_the_star_is_special_in_a_pattern():
    assert matches("/?p=12", "/?p=*")
    assert not matches("/xp=12", "/?p=*")
    assert matches("/a[1]", "/a[1]")
