package dev.cinnabar.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.ConfigurationPropertiesScan;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.core.env.Environment;

@SpringBootApplication
@ConfigurationPropertiesScan
@EnableCaching
public class ShopApplication {
    public static void main(String[] arguments) {
        Environment settings =
                SpringApplication.run(ShopApplication.class, arguments).getEnvironment();
        System.out.printf(
                "%nThe shop is open at http://%s:%s/%n",
                settings.getProperty("server.address"), settings.getProperty("local.server.port"));
    }
}
