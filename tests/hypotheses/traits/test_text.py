import pytest

from tracker.hypotheses.traits.text import Brand, read_traits, usual_ending

ACME = Brand(terms=("acme", "Акме", "Tea 24"))


def wording(before, after, brand=ACME, query=None):
    return {trait for trait in read_traits(before, after, brand, query) if trait not in ("shorter", "longer")}


@pytest.mark.parametrize(
    ("before", "after", "traits"),
    [
        ("Best teas", "7 Best teas", "number-added"),
        ("7 best teas", "10 best teas", ""),
        ("Teas from $1,299.50", "Teas", "number-dropped"),
        ("Лучшие чаи", "ТОП-10 чаёв", "number-added"),
        ("Tea", "Tea for B2B, in MP3", ""),
        ("Best teas", "Best teas (2026)", "year-added brackets-added"),
        ("Best teas, 2025", "Best teas,2026", "year-updated"),
        ("Чай в 2025 году", "Чай", "year-dropped"),
        ("Чай", "Чай в 2026г.", "year-added"),
        ("Чайник", "Чайник за 2020 руб.", "number-added"),
        ("Kettles", "Kettles under $2020", "number-added"),
        ("Tea [Guide]", "Tea: a guide", "brackets-dropped"),
        ("Tea", "Is tea healthy?", "question-added"),
        ("Matcha", "Acme Matcha | What is matcha", "question-added brand-added"),
        ("Brewing tea", "How to brew tea", ""),
        ("Цена чая", "Сколько стоит чай", "question-added"),
        ("Вреден ли чай", "Как заварить чай", "question-dropped"),
        ("Tea | ACME", "Tea", "brand-dropped"),
        ("Tea | Acme", "Acme: tea", ""),
        ("Чай", "Чай в «Акме»", "brand-added"),
        ("Tea", "Tea | Tea 24", "brand-added"),
        ("Tea", "Acmeology of tea", ""),
        ("{name} | Acme", "{name} in {year} | Acme", "year-added"),
    ],
)
def test_what_a_rewrite_did(before, after, traits):
    assert wording(before, after) == set(traits.split())


@pytest.mark.parametrize(
    ("query", "before", "after", "traits"),
    [
        ("green tea", "Our range", "Our green teas", "query-added"),
        ("green tea", "Our green teas", "The Green Teas we sell", "query-first"),
        ("tea for sleep", "Calm blends", "Sleep tea: calm blends", "query-added query-first"),
        ("green tea", "Green tea", "Green blends", "query-dropped"),
        ("чугунная сковорода", "Сковороды", "Уход за чугунными сковородами", "query-added"),
        ("зеленый чай", "Всё о зелёном чае", "Зелёный чай: всё о нём", "query-first"),
        (None, "Our range", "Green tea", ""),
    ],
)
def test_the_main_query_is_found_in_any_form(query, before, after, traits):
    assert wording(before, after, query=query) == set(traits.split())


@pytest.mark.parametrize(
    ("before", "after", "traits"),
    [
        ("Green tea", "Green tea bags", ["longer"]),
        ("Green tea bags", "Green   tea", ["shorter"]),
        ("Green tea", "Green tea bag", []),
        ("{name}", "{name} {category}", []),
    ],
)
def test_length_counts_from_five_characters(before, after, traits):
    assert read_traits(before, after, ACME) == traits


def test_a_guessed_brand_counts_only_on_its_own():
    assert wording("Sencha", "Sencha tea", Brand(names=("tea",))) == set()
    assert wording("Sencha", "Sencha — Leaf & Co", Brand(names=("leafco",))) == {"brand-added"}
    assert usual_ending(["A | Leaf", "B - Leaf", "C | Three sizes", "D"]) == "leaf"
    assert usual_ending(["A | Leaf", "C | Three sizes"]) is None
