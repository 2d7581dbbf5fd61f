-- The live panel's experiments have tables of their own, and leave the shop's alone.
CREATE TABLE IF NOT EXISTS lab_items (id BIGINT PRIMARY KEY, name VARCHAR(40) NOT NULL);
CREATE TABLE IF NOT EXISTS lab_stock (units INT NOT NULL);
CREATE TABLE IF NOT EXISTS lab_orders (buyer VARCHAR(40) PRIMARY KEY);
