package example;

import java.time.LocalDate;

public record Product(long id, String name, long price, LocalDate added) {}
