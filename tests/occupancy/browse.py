"""The page in a real browser: `make test-page`. It leaves a screenshot beside the command."""

import subprocess
from pathlib import Path

from command import WARPKIT, CommandTest, main
from test_occupancy import LOG, Page, entry


class Browser(CommandTest):
    def test_the_page_draws_and_names_stay_text(self):
        name = "<img src=x onerror=document.write(6*7)></a></td><svg>"
        self.ok("occupancy", "--html=page.html", stdin=entry(name, "72 registers") + LOG)
        screenshot = Path(WARPKIT).parent / "occupancy-page.png"
        screenshot.unlink(missing_ok=True)
        browser = ["chromium", "--headless", "--no-sandbox", "--disable-background-networking"]
        browser += [f"--user-data-dir={self.folder}/profile", "--window-size=1300,1600"]
        browser += [f"--screenshot={screenshot}", "--dump-dom", f"file://{self.folder}/page.html"]
        shown = Page(subprocess.run(browser, capture_output=True, text=True, timeout=200).stdout)
        self.assertIn(name, shown.text)
        self.assertEqual((shown.tags.count("svg"), shown.tags.count("img")), (21, 0))
        self.assertTrue(screenshot.exists())


if __name__ == "__main__":
    main()
