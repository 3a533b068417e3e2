"""Search Console on loopback.

with FakeSearchConsole(FakeSite(last=date(2026, 6, 1))) as google:
    google.configure(history_days=120)  # The source `google` in config.toml.
    google.crawled["https://example.com/blog/p0"] = "2026-03-01T04:17:09Z"
"""

from collections import Counter
from datetime import timedelta
from urllib.parse import quote

from tests.support.google import FakeGoogle, google_error
from tests.support.service import DEVICE_SHARES, Answer, today

# Of SearchAnalyticsQueryRequest in the discovery document.
_FIELDS = {"startDate", "endDate", "dimensions", "type", "dimensionFilterGroups", "aggregationType"}
_FIELDS |= {"dataState", "rowLimit", "startRow"}
_KEPT_DAYS = 486


class FakeSearchConsole(FakeGoogle):
    name = "google"
    metric = "clicks"
    site_url = "sc-domain:example.com"
    throttle = google_error(403, "Search Analytics QPS quota exceeded.", "quotaExceeded")
    quota = google_error(403, "Search Analytics load quota exceeded.", "quotaExceeded")

    def __init__(self, site=None, lag=3):
        super().__init__(site, lag)
        self.crawled = {}
        self.daily_cap = 50_000

    def settings(self):
        return {"kind": "search-console", "property": self.site_url, **self.credentials()}

    def answer(self, asked):
        if asked.path == "/webmasters/v3/sites":
            return Answer(200, {"siteEntry": [{"siteUrl": self.site_url, "permissionLevel": "siteFullUser"}]})
        if asked.path == "/v1/urlInspection/index:inspect" and asked.json["siteUrl"] == self.site_url:
            crawled = self.crawled.get(asked.json["inspectionUrl"])
            status = {"verdict": "PASS", "lastCrawlTime": crawled} if crawled else {"verdict": "NEUTRAL"}
            return Answer(200, {"inspectionResult": {"indexStatusResult": status}})
        if asked.path == f"/webmasters/v3/sites/{quote(self.site_url, safe='')}/searchAnalytics/query":
            return self._query(asked.json)
        return google_error(403, "User does not have sufficient permission for site.", "forbidden")

    def _query(self, body):
        limit = body.get("rowLimit", 1000)
        if body.keys() - _FIELDS or not 1 <= limit <= 25_000 or body["startDate"] > body["endDate"]:
            return google_error(400, "Invalid request.", "invalidParameter")
        filters = [each for group in body.get("dimensionFilterGroups", ()) for each in group["filters"]]
        if any(each["dimension"] == "country" and len(each["expression"]) != 3 for each in filters):
            return google_error(400, "Invalid country.", "invalidParameter")
        share = 1
        for each in filters:
            share *= DEVICE_SHARES[each["expression"].lower()] if each["dimension"] == "device" else 0.5
        first = max(body["startDate"], str(today() - timedelta(_KEPT_DAYS)))
        totals, per_day = Counter(), Counter()
        traffic = [
            (day, page, None, clicks) for day, page, clicks in self.traffic(first, body["endDate"], share)
        ]
        if "query" in body.get("dimensions", ()):
            traffic = self.by_query(first, body["endDate"])
        for day, page, query, clicks in sorted(traffic, key=_by_day_and_clicks):
            per_day[day] += 1
            if clicks and per_day[day] <= self.daily_cap:
                keys = {"date": str(day), "page": self.origin + page, "device": "MOBILE", "query": query}
                totals[tuple(keys[name] for name in body.get("dimensions", ()))] += clicks
        rows = [
            {"keys": keys, "clicks": clicks, "impressions": clicks * 20, "ctr": 0.05, "position": 7.5}
            for keys, clicks in self.page(list(totals.items()), body.get("startRow", 0), limit)
        ]
        return Answer(200, {"responseAggregationType": "byPage"} | ({"rows": rows} if rows else {}))


def _by_day_and_clicks(row):
    return row[0], -row[-1]
