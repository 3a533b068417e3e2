from tests.support.web import Visitor, serving


def test_it_answers_the_health_check_and_leaves_an_empty_folder_empty(folder):
    with serving() as address:
        visitor = Visitor(address)
        assert visitor.open("/healthz").text == "ok"
        assert "no such page" in visitor.open("/nowhere", 404).text
        visitor.open(f"/sites/{folder.name}")
    assert list(folder.iterdir()) == []
