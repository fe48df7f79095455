"""Headless Chromium, with what a reader of the page sees and does."""

import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
         "--window-size=1360,900", "--host-resolver-rules=MAP * ~NOTFOUND"]
SETTLE = "setTimeout(arguments[0])"  # an address changes in a task of its own
TABLE = """
const table = Array.from(document.querySelectorAll('table[aria-label]'))
  .find((it) => it.ariaLabel.startsWith(arguments[0]));
const headings = Array.from(table.querySelectorAll('th button'), (it) => it.textContent);
return Array.from(table.tBodies[0].rows, (row) =>
  Object.fromEntries(headings.map((name, i) => [name, row.cells[i].textContent])));
"""
VISIT = """
const [title, done] = arguments;
const click = (it) => it && new Promise((next) => { it.click(); setTimeout(next); });
const faults = () => document.querySelector('h1')
  ? document.querySelector('main').textContent.match(/.{0,30}(undefined|NaN|\\[object)/g) || []
  : ['no heading'];
(async () => {
  await click(Array.from(document.querySelectorAll('#views a')).find((it) => it.text === title));
  const found = faults();
  await click(document.querySelector('tr.opens'));
  done([...found, ...faults()]);
})();
"""


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.run = self.driver.execute_script

    def open(self, path):
        self.driver.get(path.as_uri())

    def complaints(self):
        """What the console has said, and what was fetched besides pages, since the last call."""
        events = [json.loads(it["message"])["message"] for it in self.driver.get_log("performance")]
        requests = [it["params"] for it in events if it["method"] == "Network.requestWillBeSent"]
        fetched = [it["request"]["url"] for it in requests
                   if it["documentURL"].startswith("file:") and it["type"] != "Document"]
        return [it["message"] for it in self.driver.get_log("browser")] + fetched

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def find(self, selector, text=None):
        return self.run("""return Array.from(document.querySelectorAll(arguments[0]))
            .find((it) => arguments[1] === null || it.textContent === arguments[1])""",
                        selector, text)

    def click(self, selector, text=None):
        self.find(selector, text).click()
        self.driver.execute_async_script(SETTLE)

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
            self.driver.execute_async_script(SETTLE)

    def texts(self, selector):
        return self.run("""return Array.from(document.querySelectorAll(arguments[0]),
            (it) => it.textContent)""", selector)

    def text(self, selector="main"):
        return self.driver.find_element(By.CSS_SELECTOR, selector).get_property("textContent")

    def go(self, title):
        self.click("#views a", title)

    def table(self, label):
        return self.run(TABLE, label)

    def plotted(self, chart=0):
        """{label: data} of a chart's datasets."""
        return self.run("""const canvas = document.querySelectorAll('canvas')[arguments[0]];
            return Object.fromEntries(Chart.getChart(canvas).data.datasets
              .map((it) => [it.label || '', it.data]))""", chart)

    def visit_all(self):
        """Goes through every view and its first row. Returns the views' titles."""
        titles = self.texts("#views a")
        for title in titles:
            assert self.driver.execute_async_script(VISIT, title) == [], title
        return titles


def number(text):
    return float(text.replace(",", "").rstrip("%"))
