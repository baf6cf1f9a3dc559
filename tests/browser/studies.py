"""A project on a running server, set up and inspected through the API."""

from uuid import uuid4

from tests.installation import eventually, rows_of
from tests.sounds import PLAIN


class Study:
    def __init__(self, address, visitor):
        self.visitor, self.name = visitor, uuid4().hex[:8]
        visitor.call("/api/projects/", "POST", name=self.name, **PLAIN)
        self.api, self.pages = f"/api/projects/{self.name}/", f"{address}/projects/{self.name}/"

    def call(self, path, method="GET", **body):
        return self.visitor.call(self.api + path, method, **body)

    def add(self, path):
        data = path.read_bytes()
        self.visitor.read(f"{self.api}uploads/{uuid4()}/?name={path.name}&size={len(data)}", "PUT", data)
        self.settle()
        [self.recording] = self.call(f"recordings/?search={path.name}")["results"]
        return self

    def load(self, table, name="labels.csv"):
        body = f'--x\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n{table}\r\n--x--\r\n'
        self.visitor.read(
            f"{self.api}import/", "POST", body.encode(), **{"Content-Type": "multipart/form-data; boundary=x"}
        )

    def settle(self):
        eventually(lambda: {job["state"] for job in self.call("jobs/")["results"]} <= {"done"}, 180)

    def train(self):
        self.call("rounds/", "POST")
        self.settle()

    def tier(self, name, kind="category"):
        found = [tier for tier in self.call("tiers/") if tier["name"] == name]
        return found[0] if found else self.call("tiers/", "POST", name=name, kind=kind)

    def say(self, tier, *said):
        """Each of `said` is a start, an end and a label's name."""
        tier = self.tier(tier)["id"]
        labels = {name: self.call("labels/", "POST", tier=tier, name=name)["id"] for *_, name in said}
        place = {"recording": self.recording["id"], "tier": tier}
        add = [place | {"start_ms": start, "end_ms": end, "label": labels[name]} for start, end, name in said]
        self.call("edits/", "POST", add=add)

    def rows(self, tier, source="person"):
        text = self.visitor.read(f"{self.api}export/?format=csv&suggestions={source == 'model'}").decode()
        return [row for row in rows_of(text) if (row["tier"], row["source"]) == (tier, source)]

    def said(self, tier, source="person"):
        return [(_ms(row["start"]), _ms(row["end"]), row["label"]) for row in self.rows(tier, source)]


def _ms(seconds):
    return round(float(seconds) * 1000)
