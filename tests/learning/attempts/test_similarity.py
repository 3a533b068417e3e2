import pytest

from tracker.learning.attempts.similarity import key_terms, task_key

REWORDINGS = [
    ("Increase the timeout to 30s", "increase   the TIMEOUT to 30s!"),
    ("Increase the timeout to 30s", "try raising the time-out to 30 seconds again"),
    ("increase timeout to 30", "timeout: increase to 30"),
    ("add the year to the title", "title year add"),
    ("Add the year to the title", "added the year to the page title"),
    ("clear the cache and restart the server", "Restart the server, then clear caches."),
    ("shorten the title and description", "shorten the description and the title"),
    ("In config.py, set max_retries to 3", "set max retries to three in config.py"),
    ("don't cache the sitemap", "do not cache sitemap"),
    ("turn off gzip", "disable gzip"),
    ("pin numpy to 1.26", "Pinning NumPy at 1.26."),
    ("switch from postgres to mysql", "switch to MySQL from Postgres"),
    ("limit to 1,000 rows", "limit rows to 1000"),
    ("optimise the images", "optimize images"),
    ("Увеличить таймаут до 30 секунд", "таймаут увеличил до 30 сек."),
    ("добавить год в заголовок", "Попробую ещё раз добавить в заголовки год"),
    ("Edit src/app.py.", "edit ./src/app.py"),
    ("добавить внутренние ссылки", "добавление внутренних ссылок"),
    ("очистить кэш", "Почистила кеш!"),
    ("удалить дубли страниц", "убрать дубли страницы"),
    ("сжать картинки на главной", "на главной сжал картинку"),
    ("loop while i<n", "loop while i < n"),
    ("add an <h1> to the page", "add h1 to the page"),
    ("redirect /old -> /new", "redirect /old to /new"),
    ("shorten the title + description", "shorten the description + title"),
    ("清除缓存", "清除缓存。"),
]
DIFFERENCES = [
    ("increase the timeout to 30s", "increase the timeout to 60s"),
    ("increase the timeout to 30s", "increase the timeout to 30ms"),
    ("increase the timeout to 30s", "decrease the timeout to 30s"),
    ("increase the request timeout in the client", "increase the request timeout in the client to 60"),
    ("set the offset to 1", "set the offset to -1"),
    ("pin numpy to 1.26", "pin numpy to 1.2.6"),
    ("fix the import order in src/a.py", "fix the import order in src/b.py"),
    ("cache the sitemap in the build step", "do not cache the sitemap in the build step"),
    ("serve with cache, without gzip", "serve with gzip, without cache"),
    ("add the year to the title", "add the brand to the title"),
    ("add the year to the title", "add the year and brand to the title"),
    ("add the keyword to the h1", "add the keyword to the h2"),
    ("run the slow migration script", "run the slow migration script with --force"),
    ("switch from postgres to mysql", "switch from mysql to postgres"),
    ("replace the lock with a queue", "replace the queue with a lock"),
    ("redirect /a to /b", "redirect /b to /a"),
    ("redirect /new to /old", "redirect /old to /new"),
    ("point the canonical of /a at /b", "point the canonical of /b at /a"),
    ("301 /old -> /new", "301 /new -> /old"),
    ("merge tea into coffee", "merge coffee into tea"),
    ("link the hub to the guide", "link the guide to the hub"),
    ("поставить ссылку из статьи на каталог", "поставить ссылку из каталога на статью"),
    ("a<b", "a>b"),
    ("check that a < b", "check that b < a"),
    ("test x && y", "test x || y"),
    ("use > in the filter", "use < in the filter"),
    ("index with i + 1", "index with i - 1"),
    ("set x += 1", "set x -= 1"),
    ("skip if !done", "skip if done"),
    ("load styles before scripts", "load scripts before styles"),
    ("timeout 5 and retries 3", "timeout 3 and retries 5"),
    ("enable the cache and disable gzip", "disable the cache and enable gzip"),
    ("loop while i < n", "loop while i <= n"),
    ("use the page cache layer", "stop using the page cache layer"),
    ("install the plugin", "uninstall the plugin"),
    ("clear the cache", "clear the cache and restart"),
    ("retry the failed upload request", "cancel the failed upload request"),
    ("link the release notes", "link the release"),
    ("approach A", "approach B"),
    ("option a", "option b"),
    ("увеличить таймаут до 30 секунд", "увеличить таймаут до 60 секунд"),
    ("включить сжатие картинок", "выключить сжатие картинок"),
    ("кэшировать карту сайта при сборке", "не кэшировать карту сайта при сборке"),
    ("заменить дефис на тире", "заменить тире на дефис"),
    ("try it again", "do it now"),
    ("🙂", "🙁"),
]


@pytest.mark.parametrize(("one", "other"), REWORDINGS)
def test_a_rewording_is_the_same_attempt(one, other):
    assert key_terms(one).same_as(key_terms(other))
    assert key_terms(other).same_as(key_terms(one))


@pytest.mark.parametrize(("one", "other"), DIFFERENCES)
def test_a_difference_in_substance_is_another_attempt(one, other):
    assert not key_terms(one).same_as(key_terms(other))
    assert not key_terms(other).same_as(key_terms(one))


def test_a_task_is_known_however_it_is_spelled():
    assert task_key("fix-build") == task_key("Fix the build.") == task_key("fix_build")


@pytest.mark.parametrize("names", [("issue-12", "issue-13"), ("task a", "task i")])
def test_tasks_with_other_names_stay_apart(names):
    assert len(set(map(task_key, names))) == 2
