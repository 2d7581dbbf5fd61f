package dev.cinnabar.shop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cinnabar.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.web.server.LocalServerPort;

/** The page in Chromium. It leaves screenshots in {@code target/screenshots}. */
@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {"cinnabar.timeout=20s", "cinnabar.connect-timeout=20s"})
class BrowserTest {
    @LocalServerPort
    int port;

    private ChromeDriver browser;

    @BeforeEach
    void openTheShop() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.require("chromium").toFile())
                .addArguments("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars")
                .addArguments("--disable-background-networking", "--disable-component-update", "--disable-sync")
                .addArguments("--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox"); // Chromium refuses to start as root otherwise.
        }
        var driver = new ChromeDriverService.Builder()
                .usingDriverExecutable(Programs.require("chromedriver").toFile())
                .withTimeout(Duration.ofMinutes(2))
                .build();
        browser = new ChromeDriver(driver, options);
        resize(1440, 1000);
        browser.get("http://127.0.0.1:" + port + "/");
    }

    @AfterEach
    void quit() {
        if (browser != null) {
            browser.quit();
        }
    }

    @Test
    void customerLogsInBuysAndRunsTheExperiments() throws IOException {
        click("#product-2 .add"); // Asks for a login.
        logIn("<img src=x> & 'co'");
        awaitText("#customer", "<img src=x> & 'co'");
        assertThat(browser.findElements(By.cssSelector("#customer *"))).isEmpty();
        click("#log-out");
        click("#log-in");
        logIn("mei");
        awaitText("#customer", "mei");

        shop();
        joinTheSale();
        runTheExperiments();

        screenshot("wide", 1440);
        screenshot("narrow", 390);
    }

    private void logIn(String name) {
        type("#login-dialog [name=name]", name);
        type("#login-dialog [name=password]", "oolong\n");
    }

    private void shop() {
        click("#product-3 .price");
        type("#price-dialog [name=dollars]", "19.99\n");
        awaitText("#product-3 .price", "$19.99");
        click("#product-3 .like");
        awaitText("#product-3 .like", "♥ 1");
        click("#product-3 .follow");
        awaitText("#product-4 .follow", "Following");

        click("#product-3 .add");
        awaitText("#cart .checkout", "$19.99");
        click("#cart .step:last-child");
        awaitText("#cart .checkout", "$39.98");
        click("#cart .checkout");
        awaitText("#orders", "Roasted oolong ×2 Paid");
        awaitText("#best-sellers", "Roasted oolong 2 sold");
        click("#product-2 .add");
        awaitText("#cart", "Celadon cup");
    }

    private void joinTheSale() {
        click("#sale .reserve");
        awaitText("#orders", "Red clay teapot ×1 Unpaid");
        awaitText("#sale", "s to pay");
        click("#sale .pay");
        awaitText("#orders", "Red clay teapot ×1 Paid");
        awaitText("#sale", "99 of 100 left");
    }

    /** How badly the unprotected runs fare depends on scheduling, so only what always holds is asserted. */
    private void runTheExperiments() {
        run("penetration");
        assertThat(figures("#penetration .without").get(0)).isEqualTo(2000);
        assertThat(figures("#penetration .with").get(0)).isLessThan(100);

        run("breakdown");
        assertThat(figures("#breakdown .without").get(0)).isPositive();
        assertThat(figures("#breakdown .with").get(1)).isEqualTo(1);

        run("avalanche");
        assertThat(figures("#avalanche .with").get(1)).isLessThanOrEqualTo(8);

        run("outage");
        assertThat(figures("#outage .without").get(0)).isEqualTo(2000);
        assertThat(figures("#outage .with").get(0)).isBetween(5L, 1999L);

        run("rush");
        List<Long> without = figures("#rush .without");
        assertThat(without.get(0)).isGreaterThan(10_000);
        assertThat(without.get(1) + without.get(2)).as("orders and stock left").isEqualTo(100);
        assertThat(figures("#rush .with").subList(1, 3)).containsExactly(100L, 0L);
        assertThat(find("#plot .queries").getDomAttribute("points")).isNotBlank();
    }

    private void run(String experiment) {
        click("#" + experiment + " button");
        awaitText("#" + experiment, "Without");
    }

    private List<Long> figures(String cells) {
        return browser.findElements(By.cssSelector(cells)).stream()
                .map(cell -> Long.parseLong(cell.getText().replace(",", "")))
                .toList();
    }

    private void screenshot(String name, int width) throws IOException {
        resize(width, 800);
        assertThat(measure("scrollWidth")).as("the page's width").isEqualTo(width);
        resize(width, measure("scrollHeight"));
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        Files.write(folder.resolve(name + ".png"), browser.getScreenshotAs(OutputType.BYTES));
    }

    private int measure(String property) {
        return Integer.parseInt(find("html").getDomProperty(property));
    }

    private void resize(int width, int height) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false));
    }

    private WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private void click(String selector) {
        retrying().untilAsserted(() -> {
            WebElement button = find(selector);
            assertThat(button.isEnabled()).as(selector).isTrue();
            button.click();
        });
    }

    private void type(String selector, String text) {
        retrying().untilAsserted(() -> {
            find(selector).clear();
            find(selector).sendKeys(text);
        });
    }

    private void awaitText(String selector, String text) {
        retrying()
                .untilAsserted(() ->
                        assertThat(find(selector).getText().replace('\n', ' ')).contains(text));
    }

    /** The page redraws itself, so an element can be missing or replaced at any moment. */
    private static ConditionFactory retrying() {
        return Visitor.eventually().ignoreExceptionsInstanceOf(WebDriverException.class);
    }
}
