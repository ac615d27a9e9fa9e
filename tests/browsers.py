"""Chromium and Firefox, driven by Selenium. Both drivers are named, so that Selenium looks nothing up."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {
    "chromium": (["chromium", "chromium-browser"], "chromedriver"),
    "firefox": (["firefox-esr", "firefox"], "geckodriver"),
}
CHROMIUM_FLAGS = (
    "--headless --no-sandbox --disable-dev-shm-usage --disable-quic --disable-background-networking "
    "--disable-component-update --no-proxy-server --enable-unsafe-swiftshader"
)
# The driver's own scripts hide what they throw, so errors are collected from the moment that a page has loaded.
WATCH = """
window.complaints = [];
addEventListener("error", (event) => complaints.push(event.message));
addEventListener("unhandledrejection", (event) => complaints.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => complaints.push(`Tried to load ${event.blockedURI}`));
"""
# A chart is drawn again a moment after its width has changed, as when a scroll bar appears, and its parts then move.
FIND = """
const resizing = (chart) => chart.clientWidth && Math.abs(chart._fullLayout.width - chart.clientWidth) > 1;
const found = document.querySelector(arguments[0]);
found?.scrollIntoView({block: "center", inline: "nearest"});
return ![...document.querySelectorAll(".js-plotly-plot")].some(resizing) && found;
"""
PIXEL = """
const [chart, x, y] = arguments, {left, top} = chart.getBoundingClientRect(), {xaxis, yaxis} = chart._fullLayout;
return [left + xaxis._offset + xaxis.l2p(x), top + yaxis._offset + yaxis.l2p(y)];
"""


def installed(name):
    """The paths of a browser and of its driver, or None if one is missing."""
    programs, driver = PROGRAMS[name]
    paths = next(filter(None, map(shutil.which, programs)), None), shutil.which(driver)
    return paths if all(paths) else None


class Browser:
    """One window, which saves files into `downloads`."""

    def __init__(self, name, downloads):
        self.name, self.downloads = name, Path(downloads)
        program, driver = installed(name)
        os.environ["SE_OFFLINE"] = os.environ["SE_AVOID_STATS"] = "true"
        if name == "chromium":
            options = webdriver.ChromeOptions()
            options.binary_location = program
            options.arguments.extend(CHROMIUM_FLAGS.split())
            saving = {"download.default_directory": str(downloads)}
            options.add_experimental_option(
                "prefs", saving | {"profile.default_content_setting_values.automatic_downloads": 1}
            )
            options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
            self.driver = webdriver.Chrome(options, webdriver.ChromeService(driver))
        else:
            options = webdriver.FirefoxOptions()
            options.binary_location = program
            options.add_argument("-headless")
            options.set_preference("browser.download.folderList", 2)
            options.set_preference("browser.download.dir", str(downloads))
            options.set_preference("browser.download.alwaysOpenPanel", False)
            options.set_preference("network.proxy.type", 0)
            self.driver = webdriver.Firefox(options, webdriver.FirefoxService(driver))
        self.driver.set_window_size(1300, 1000)

    def open(self, path, address=""):
        self.driver.get("about:blank")
        self.driver.get(Path(path).resolve().as_uri() + address)
        self.js(WATCH)

    def js(self, code, *arguments):
        """Run statements in the page, and return what they `return`."""
        # Only through the page's own `eval` does Firefox show its constants.
        return self.driver.execute_script(
            "return window.eval(`(function () {${arguments[0]}})`)(...[...arguments].slice(1))", code, *arguments
        )

    def until(self, check):
        """Repeat a check until it is true. An element may be missing, or Plotly may have just drawn it anew."""
        passing = NoSuchElementException, StaleElementReferenceException
        return WebDriverWait(self.driver, 60, 0.05, passing).until(lambda _: check())

    def wait(self, expression):
        """Wait until a JavaScript expression is true, and return its value."""
        return self.until(lambda: self.js(f"return {expression}"))

    def find(self, selector):
        """Wait for an element and for the charts to come to rest, and scroll to it."""
        return self.until(lambda: self.js(FIND, selector))

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True)

    def point(self, figure, x, y, kind="mouse"):
        """Click or tap the place in a report's chart that has these coordinates, and return what is read out."""
        chart = self.find(f"{figure} .chart")
        place = [round(each) for each in self.js(PIXEL, chart, x, y)]
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, kind), duration=0)
        if kind == "mouse":  # Plotly looks at the pointer from a timer, and drops a click that comes before it has.
            actions.pointer_action.move_to_location(*place)
            actions.perform()
            self.until(lambda: self.js("return arguments[0]._hoverdata?.length", chart))
        actions.pointer_action.move_to_location(*place).pointer_down().pointer_up()
        actions.perform()
        return self.until(lambda: self.texts(f"{figure} .readout")[0])

    def texts(self, selector):
        return self.js("return [...document.querySelectorAll(arguments[0])].map((each) => each.textContent)", selector)

    def saved(self):
        """Wait for a saved file, remove it, and return its name and content."""

        def finished():
            files = list(self.downloads.iterdir())
            whole = (
                len(files) == 1
                and files[0].suffix in (".json", ".tsv", ".txt", ".svg", ".png")
                and files[0].stat().st_size
            )
            return whole and files[0]

        file = self.until(finished)
        content = file.read_bytes()
        file.unlink()
        return file.name, content

    def errors(self):
        """What the page has thrown or tried to load. Chromium also tells what it threw while it was loading."""
        logged = self.driver.get_log("browser") if self.name == "chromium" else []
        return self.js("return window.complaints ?? []") + [entry["message"] for entry in logged]
