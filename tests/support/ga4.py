"""Google Analytics 4 on loopback."""

import re
from datetime import timedelta

from tests.support.google import FakeGoogle, google_error
from tests.support.service import DEVICE_SHARES, Answer, today

# Of RunReportRequest in the discovery document.
_FIELDS = {"dateRanges", "dimensions", "metrics", "dimensionFilter", "orderBys", "limit", "offset"}
_SOURCES = dict.fromkeys(("yandex", "yandex.ru", "ya.ru", "m.yandex.com.tr", "bing", "cn.bing.com"), 1 / 16)
_SOURCES |= {"google": 1 / 2, "maya.ru": 1 / 16, "plumbing.com": 1 / 16}
_PER_SESSION = {"sessions": 1, "keyEvents": 0.25, "keyEvents:Signup": 0.125, "totalRevenue": 2.5}


class FakeGa4(FakeGoogle):
    """``metadata`` is added to that of every reply."""

    name = "ga4"
    metric = "sessions"
    throttle = google_error(429, "Exhausted concurrent requests quota.")
    quota = google_error(429, "Exhausted property tokens per day.")

    def __init__(self, site=None, lag=1):
        super().__init__(site, lag)
        self.metadata = {}

    def settings(self):
        return {"kind": "ga4", "property": 123456, **self.credentials()}

    def answer(self, asked):
        if asked.path != "/v1beta/properties/123456:runReport":
            return google_error(403, "User does not have sufficient permissions for this property.")
        body = asked.json
        dimensions, metrics = ([each["name"] for each in body[part]] for part in ("dimensions", "metrics"))
        if body.keys() - _FIELDS or set(metrics) - set(_PER_SESSION):
            return google_error(400, "Field is not a valid metric.")
        rows = [
            {
                "dimensionValues": [{"value": _dimension(name, day, page)} for name in dimensions],
                "metricValues": [{"value": f"{sessions * _PER_SESSION[name]:g}"} for name in metrics],
            }
            for day, page, sessions in self._sessions(body)
            if sessions
        ]
        page = self.page(rows, int(body.get("offset", 0)), int(body.get("limit", 10_000)))
        found = {"rows": page, "rowCount": len(rows)} if rows else {}
        return Answer(200, found | {"metadata": {"timeZone": "Europe/Berlin"} | self.metadata})

    def _sessions(self, body):
        [days] = body["dateRanges"]
        relative = {"7daysAgo": today() - timedelta(7), "yesterday": today() - timedelta(1)}
        condition = body["dimensionFilter"]
        listed = condition["andGroup"]["expressions"] if "andGroup" in condition else [condition]
        matches = {each["filter"]["fieldName"]: each["filter"]["stringFilter"] for each in listed}
        exact = {name: match["value"] for name, match in matches.items()}
        share = DEVICE_SHARES.get(exact.get("deviceCategory"), 1)
        share *= 1 if exact.get("sessionDefaultChannelGroup") == "Organic Search" else 3
        if match := matches.get("sessionSource"):
            pattern = match["value"] if match["matchType"] == "FULL_REGEXP" else re.escape(match["value"])
            share *= sum(part for source, part in _SOURCES.items() if re.fullmatch(pattern, source))
        first, last = (relative.get(days[end], days[end]) for end in ("startDate", "endDate"))
        rows = self.traffic(first, last, share)
        return [*rows, *((day, name, 9) for day, _, _ in rows[:1] for name in ("(not set)", ""))]


def _dimension(name, day, page):
    return {
        "date": f"{day:%Y%m%d}",
        "landingPage": page.partition("?")[0],
        "landingPagePlusQueryString": page,
        "hostName": "example.com",
    }[name]
