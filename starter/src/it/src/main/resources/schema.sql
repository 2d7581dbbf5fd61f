CREATE TABLE products (id BIGINT PRIMARY KEY, name VARCHAR(100), price BIGINT, added DATE);
INSERT INTO products VALUES (1, 'Tea', 250, '2026-03-01'), (2, 'Cup', 900, '2026-03-02'), (3, 'Pot', 3000, '2026-03-03');
