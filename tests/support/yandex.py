"""Yandex Webmaster and Yandex Metrica on loopback."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta
from pathlib import Path
from urllib.parse import unquote

from tests.support.service import DEVICE_SHARES, Answer, FakeService


class _FakeYandex(FakeService):
    scheme = "OAuth"
    secrets = (FakeService.token,)

    def revoke(self):
        self.token = "another"

    def credentials(self):
        Path("yandex.token").write_text(f"{self.token}\n")
        return {"token_file": "yandex.token"}


def webmaster_error(status, code, message="Refused."):
    return Answer(status, {"error_code": code, "error_message": message})


class FakeWebmaster(_FakeYandex):
    name = "yandex"
    metric = "clicks"
    throttle = webmaster_error(429, "TOO_MANY_REQUESTS_ERROR")
    quota = webmaster_error(429, "QUOTA_EXCEEDED")
    main_mirror = None

    def settings(self):
        return {"kind": "yandex-webmaster", "host": self.origin, **self.credentials()}

    def bad_token(self, sent):
        return webmaster_error(403, "INVALID_OAUTH_TOKEN", f"Bad token: {sent}")

    def answer(self, asked):
        if asked.path == "/user":
            return Answer(200, {"user_id": 48})
        if asked.path == "/user/48/hosts":
            urls = dict.fromkeys(("ascii_host_url", "unicode_host_url"), f"{self.origin}/")
            host = {"host_id": "https:example.com:443", "verified": True, "main_mirror": self.main_mirror}
            return Answer(200, {"hosts": [host | urls]})
        if unquote(asked.path) == "/user/48/hosts/https:example.com:443/query-analytics/list":
            return self._report(asked.json)
        return webmaster_error(404, "HOST_NOT_FOUND")

    def _report(self, body):
        kind = body.get("text_indicator", "QUERY")
        if kind not in ("URL", "QUERY") or not 1 <= body.get("limit", 20) <= 500:
            return webmaster_error(400, "FIELD_VALIDATION_ERROR")
        share = DEVICE_SHARES.get(body.get("device_type_indicator", "ALL").lower(), 1)
        days, clicked = (self.last_day - timedelta(13), self.last_day), Counter()
        if kind == "URL":
            clicked.update({(day, page): clicks for day, page, clicks in self.traffic(*days, share)})
        else:
            paths = [each["value"] for each in body.get("filters", {}).get("text_filters", ())]
            for day, page, query, clicks in self.by_query(*days):
                if all(page == path for path in paths):
                    clicked[day, query] += clicks
        statistics = defaultdict(list)
        for (day, text), clicks in clicked.items():
            fields = {"IMPRESSIONS": clicks * 20, "CLICKS": clicks, "CTR": 5.0}
            fields |= {"POSITION": 7.5} if clicks else {}
            statistics[text] += [{"date": str(day), "field": name, "value": fields[name]} for name in fields]
        pages = [
            {"text_indicator": {"type": kind, "value": text}, "statistics": statistics[text]}
            for text in self.page(list(statistics), body.get("offset", 0), body.get("limit", 20))
        ]
        return Answer(200, {"count": len(statistics), "text_indicator_to_statistics": pages})


def metrica_error(status, kind, message="Отказано"):
    return Answer(
        status, {"errors": [{"error_type": kind, "message": message}], "code": status, "message": message}
    )


class FakeMetrica(_FakeYandex):
    """Goal 7001 is reached on a tenth of the visits. ``flags`` is added to every reply."""

    name = "metrica"
    metric = "visits"
    throttle = metrica_error(420, "quota_parallel_requests")
    quota = metrica_error(429, "quota_requests_by_uid")
    longest_range = 400
    too_large = "query_error"

    def __init__(self, site=None, lag=1):
        super().__init__(site, lag)
        self.flags = {}

    def settings(self):
        return {"kind": "yandex-metrica", "counter": 90000001, **self.credentials()}

    def bad_token(self, sent):
        return metrica_error(403, "invalid_token", f"Неверный токен {sent}")

    def answer(self, asked):
        query = {"date1": str(self.last_day - timedelta(6)), "date2": str(self.last_day)} | asked.params
        if (asked.path, query["ids"]) != ("/stat/v1/data", "90000001"):
            return metrica_error(403, "access_denied")
        shares = {"ym:s:visits": 1, "ym:s:goal7001reaches": 0.1}
        metrics, offset = query["metrics"].split(","), int(query.get("offset", 1))
        if offset < 1 or set(metrics) - set(shares) or query["dimensions"] != "ym:s:date,ym:s:startURL":
            return metrica_error(400, "invalid_parameter")
        if (
            date.fromisoformat(query["date2"]) - date.fromisoformat(query["date1"])
        ).days >= self.longest_range:
            return metrica_error(400, self.too_large)
        conditions = dict(re.findall(r"ym:s:(\w+)=='(\w+)'", query.get("filters", "")))
        share = DEVICE_SHARES.get(conditions.get("deviceCategory"), 1)
        share *= 1 if conditions.get("lastTrafficSource") == "organic" else 3
        share *= 0.5 if "lastSearchEngineRoot" in conditions else 1
        rows = [
            {
                "dimensions": [{"name": str(day)}, {"name": address}],
                "metrics": [float(int(visits * shares[metric])) for metric in metrics],
            }
            for day, page, total in self.traffic(query["date1"], query["date2"], share)
            for address, visits in self._entries(page, total)
        ]
        data = self.page(rows, offset - 1, int(query.get("limit", 100)))
        return Answer(200, {"data": data, "total_rows": len(rows), "sampled": False} | self.flags)

    def _entries(self, page, visits):
        """One page arrives under several addresses, and some visits have none."""
        split = {f"{self.origin}{page}/": visits - 1, f"{self.origin}{page}?yclid=1": 1} if visits else {}
        return (split | ({None: 5} if page == self.site.pages[0] else {})).items()
