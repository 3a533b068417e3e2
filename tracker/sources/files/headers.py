"""What services and people call their columns, in English, Russian, German, Spanish, French, Chinese and
Japanese. Within a list, an earlier spelling is preferred when a table has several."""

import re
import unicodedata

from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION

DATE, PAGE, HOST, CHANNEL, SEARCH_TYPE = "date", "page", "host", "channel", "search_type"
NTH_DAY, SUM_POSITION, QUERY = "nth_day", "sum_position", "query"
IGNORE = "ignore"


def spelled(header: str) -> str:
    """Without case, spaces, punctuation or an API's prefix, so that ``ga:pagePath`` is ``Page path``."""
    return re.sub(r"^(ga|ym:s):|[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


def words(text: str) -> tuple[str, ...]:
    return tuple(spelled(word) for word in text.split(";"))


def _summed(text: str) -> tuple[str, ...]:
    """Also as dashboards and pivot tables head a sum."""
    return tuple(prefix + word for prefix in words("; total; sum of; сумма по полю") for word in words(text))


DATES = words(
    "date; data_date; дата; дата визита; интервал дат визита; datum; fecha; 日期; 日付; 期間; "
    "day; day index; день; report date; event_date; dt; date of visit; visit date"
)
LANDING_PAGES = words(
    "landing page; landing page + query string; landingPagePlusQueryString; entry page; страница входа; "
    "landingPagePath; startURL; startURLPath; "
    "целевая страница; целевая страница + строка запроса; page de destination; página de destino"
)
PAGE_LEVELS = words(
    "; ".join(f"страница входа, ур. {level}; landing page, level {level}" for level in "1234")
)
TOP_PAGES = words(
    "top pages; популярные страницы; самые популярные страницы; die häufigsten Seiten; páginas principales; "
    "pages les plus populaires; 排名靠前的网页; 上位のページ"
)
PAGES = (
    *LANDING_PAGES,
    *words(
        "page; url; page url; page path; page path and screen class; page path + query string; "
        "pagePathPlusQueryString; page location; path; address; metadata: url; pages; urls; страница; адрес; "
        "адрес страницы; url страницы; путь к странице и класс экрана; seite; página; 网页; ページ"
    ),
    *TOP_PAGES,
    *PAGE_LEVELS,
)
METRICS = {
    # Search Console's Russian header starts with a Latin K.
    CLICKS: _summed(
        "clicks; url clicks; organic Google Search clicks; клики; Kлики; klicks; clics; 点击次数; クリック数"
    ),
    IMPRESSIONS: _summed(
        "impressions; impr; organic Google Search impressions; shows; "
        "показы; impressionen; impresiones; 展示; 展示次数; 表示回数"
    ),
    POSITION: words(
        "position; avg. position; average position; позиция; ср. позиция; средняя позиция; "
        "posición; 排名; 掲載順位; pos; avg. pos; average of position; "
        "organic Google Search average position; "
        "durchschnittliche Position; posición media; position moyenne; posição; posizione; pozycja; positie"
    ),
    "sessions": _summed("sessions; сеансы; sitzungen; sesiones"),
    "visits": _summed("visits; визиты"),
    "entrances": words("entrances"),
    "pageviews": words("pageviews; views; screenPageViews; просмотры; aufrufe; vues; vistas"),
    "users": words(
        "users; total users; active users; пользователи; активные пользователи; utilisateurs actifs"
    ),
    "visitors": words("visitors; unique visitors; посетители"),
    "key_events": words("key events; ключевые события"),
    "conversions": words("conversions"),
    "orders": words("orders"),
    "revenue": words("revenue; total revenue; доход; общий доход"),
}
COLUMNS = {
    DATE: DATES,
    PAGE: PAGES,
    HOST: words("hostname; host"),
    CHANNEL: words(
        "session default channel group; session default channel grouping; session primary channel group; "
        "session primary channel group (default channel group); default channel group; "
        "default channel grouping; channel group; channel; session source / medium; source / medium; "
        "session medium; medium; traffic source; источник трафика; последний значимый источник трафика; "
        "группа каналов по умолчанию для сеанса; first user default channel group; "
        "first user primary channel group; first user primary channel group (default channel group); "
        "источник / канал сеанса; источник / канал; lastsignTrafficSource; lastTrafficSource"
    ),
    SEARCH_TYPE: words(
        "search type; тип поиска; suchtyp; tipo de búsqueda; type de recherche; 搜索类型; 検索タイプ"
    ),
    NTH_DAY: words("nth day; день N"),
    SUM_POSITION: words("sum_position; sum_top_position"),
    CTR: words("ctr; avg. ctr; url ctr; 点击率"),
    **METRICS,
}

QUERIES = words(
    "query; queries; top queries; keyword; search query; query text; search term; indicator; запрос; "
    "поисковый запрос; текст запроса; suchanfrage; consulta; requête; 查询; クエリ"
)
SPLITS = words(
    "device; device category; country; search appearance; region; устройство; тип устройства; страна; регион"
)
PERIODS = words(
    "date range; week; month; nth week; year month; неделя; месяц; неделя N; nième semaine; periodo"
)
FILTER_HEADERS = words("filter; фильтр; filtern; filtro; filtrar; filtre; 过滤器; フィルタ")
FILTER_VALUES = words("value; значение; wert; valor; valeur; 值; 値")

WEB = re.compile(
    r"\s*([wv]ee?b|веб|уеб|internet|[иі]нтернет|мреж|sieć|nett|verkko|splet|žiniatinkl|tīmekl|ιστ[όο]"
    r"|网络|网页|網路|網絡|網頁|ウェブ|웹|เว็บ|वेब|ওয়েব|(ال)?ويب|وب|אינטרנט)",
    re.IGNORECASE,
)
ORGANIC = re.compile(
    r"(.*/)?\s*(organic([\s_]*search)?|seo|search\sengines?(\straffic)?|.*поисковых\sсистем"
    r"|(органический|обычный)\sпоиск)\s*$",
    re.IGNORECASE,
)

KNOWN = frozenset(
    (
        *(word for each in COLUMNS.values() for word in each),
        *QUERIES,
        *PERIODS,
        *FILTER_HEADERS,
        *FILTER_VALUES,
    )
)

_TOTAL_WORDS = words(
    "total; totals; grand total; subtotal; sum; all; average; total and averages; totals and averages; итог; "
    "итого; всего; общий итог; итого и средние; gesamt; summe; gesamtergebnis; total général; total general; "
    "总计; 合计; 合計; 総計"
)
_SUBTOTAL = re.compile(r"\S\s+(total|итог|ergebnis)\s*$", re.IGNORECASE)


def is_total(cell: str) -> bool:
    return ("/" not in cell and spelled(cell) in _TOTAL_WORDS) or bool(_SUBTOTAL.search(cell))
