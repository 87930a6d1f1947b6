"""A tea shop's back office: three residents who work for its staff, over a small SQLite database.

python examples/shop.py --model NAME "cancel Ana Silva's open orders, and email me if an item is out of stock"
python examples/shop.py --model NAME     # a prompt that shows each plan and asks for approvals
"""

import argparse
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal, TypedDict

from kaiverse import CurrentUser, KaiverseError, Resident, Run, Universe, tool

DATABASE = "shop.sqlite"
SEED = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, email TEXT, city TEXT);
CREATE TABLE products (sku TEXT PRIMARY KEY COLLATE NOCASE, name TEXT, price REAL, stock INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, placed TEXT, status TEXT, refunded REAL);
CREATE TABLE items (order_id INTEGER, sku TEXT, quantity INTEGER, price REAL);
CREATE TABLE outbox (id INTEGER PRIMARY KEY, recipient TEXT, subject TEXT, body TEXT);

INSERT INTO customers VALUES
    (1, 'Ana Silva', 'ana@example.org', 'Porto'), (2, 'Ben Okafor', 'ben@example.org', 'Leeds'),
    (3, 'Chloe Martin', 'chloe@example.org', 'Lyon'), (4, 'Dev Patel', 'dev@example.org', 'Leeds'),
    (5, 'Eva Martin', 'eva@example.org', 'Graz');
INSERT INTO products VALUES
    ('TEA-1', 'Green tea', 6.5, 40), ('TEA-2', 'Smoked black tea', 8, 0), ('POT-1', 'Iron teapot', 45, 3),
    ('POT-2', 'Glass teapot', 24, 0), ('MUG-1', 'Stoneware mug', 12, 25), ('KET-1', 'Kettle', 60, 7);
INSERT INTO orders VALUES
    (101, 1, '2026-01-05', 'delivered', 0), (102, 1, '2026-02-10', 'open', 0),
    (103, 1, '2026-02-12', 'open', 0), (104, 2, '2026-01-20', 'delivered', 0),
    (105, 2, '2026-02-11', 'open', 0), (106, 3, '2026-02-02', 'shipped', 0),
    (107, 3, '2026-02-13', 'open', 0), (108, 4, '2026-01-28', 'cancelled', 0);
INSERT INTO items VALUES
    (101, 'KET-1', 1, 60), (102, 'TEA-1', 2, 6.5), (102, 'POT-2', 1, 24), (103, 'MUG-1', 4, 12),
    (104, 'POT-1', 1, 45), (104, 'TEA-2', 2, 8), (105, 'TEA-1', 3, 6.5), (106, 'MUG-1', 2, 12),
    (107, 'TEA-2', 1, 8), (107, 'KET-1', 1, 60), (108, 'POT-1', 2, 45);
"""
POLICIES = {
    "returns.md": "# Returns and refunds\n\nA customer may return an item within 30 days of delivery. "
    "Opened tea cannot be returned. A refund needs the owner's approval, and takes five working days.\n",
    "shipping.md": "# Shipping\n\nOrders ship within two working days. Shipping is free over 50 euros, "
    "and costs 4 euros otherwise. An order can be cancelled until it has shipped.\n",
    "stock.md": "# Stock\n\nWe reorder when fewer than five are left. Suppliers deliver on Tuesdays.\n",
}

Status = Literal["open", "shipped", "delivered", "cancelled"]


class Customer(TypedDict):
    id: int
    name: str
    email: str
    city: str


class Product(TypedDict):
    sku: str
    name: str
    price: float
    stock: int


class Item(TypedDict):
    sku: str
    name: str
    quantity: int
    price: float


class Order(TypedDict):
    id: int
    customer_id: int
    placed: str
    status: Status
    items: list[Item]
    total: float
    refunded: float


class Email(TypedDict):
    recipient: str
    subject: str
    body: str


class Shop:
    """The tools are ordinary methods. The model sees their signatures and docstrings."""

    def __init__(self, home: str | Path) -> None:
        self.path = Path(home).expanduser().resolve() / DATABASE

    def reset(self) -> None:
        """Put the database back as it was on the first day."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.unlink(missing_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SEED)

    def query(self, sql: str, *values: object) -> list[Any]:
        with closing(sqlite3.connect(self.path)) as database, database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql, values)]

    def _one(self, what: str, sql: str, *values: object) -> Any:
        rows = self.query(sql, *values)
        if not rows:
            raise LookupError(f"There is no {what}.")
        if len(rows) > 1:
            raise LookupError(f"There is more than one {what}: {', '.join(row['name'] for row in rows)}.")
        return rows[0]

    def _move(self, order_id: int, status: Status) -> Order:
        moved = self.query(
            "UPDATE orders SET status = ? WHERE id = ? AND status = 'open' RETURNING id", status, order_id
        )
        order = self.get_order(order_id)
        if not moved:
            raise ValueError(f"Order {order_id} is {order['status']}, and only an open one can be {status}.")
        return order

    @tool(read_only=True)
    def find_customer(self, name_or_email: str) -> Customer:
        """Find one customer by name or email address."""
        sql = "SELECT * FROM customers WHERE instr(lower(name), lower(?)) OR email = lower(?)"
        return self._one(f"customer called {name_or_email}", sql, name_or_email, name_or_email)

    @tool(read_only=True)
    def get_customer(self, customer_id: int) -> Customer:
        """Get a customer by id."""
        return self._one(f"customer {customer_id}", "SELECT * FROM customers WHERE id = ?", customer_id)

    @tool(read_only=True)
    def list_customers(self) -> list[Customer]:
        """List all customers."""
        return self.query("SELECT * FROM customers")

    @tool(read_only=True)
    def get_order(self, order_id: int) -> Order:
        """Get an order with its status, items and total in euros."""
        order = self._one(f"order {order_id}", "SELECT * FROM orders WHERE id = ?", order_id)
        order["items"] = self.query(
            "SELECT sku, name, quantity, items.price FROM items JOIN products USING (sku) WHERE order_id = ?",
            order_id,
        )
        order["total"] = round(sum(item["quantity"] * item["price"] for item in order["items"]), 2)
        return order

    @tool(read_only=True)
    def list_orders(self, customer_id: int | None = None, status: Status | None = None) -> list[Order]:
        """List orders, oldest first: all of them, or only one customer's, or only those with a status."""
        sql = (
            "SELECT id FROM orders WHERE customer_id = ifnull(?, customer_id) AND status = ifnull(?, status)"
        )
        return [
            self.get_order(row["id"]) for row in self.query(f"{sql} ORDER BY placed", customer_id, status)
        ]

    def cancel_order(self, order_id: int) -> Order:
        """Cancel an open order."""
        return self._move(order_id, "cancelled")

    def send_email(self, to: str, subject: str, body: str) -> Email:
        """Send an email to an address."""
        if "@" not in to:
            raise ValueError(f"{to} is not an email address.")
        self.query("INSERT INTO outbox (recipient, subject, body) VALUES (?, ?, ?)", to, subject, body)
        return {"recipient": to, "subject": subject, "body": body}

    def email_me(self, subject: str, body: str, user: CurrentUser) -> Email:
        """Send an email to the person who is asking."""
        return self.send_email(user if "@" in user else f"{user}@shop.example", subject, body)

    @tool(read_only=True)
    def get_product(self, sku_or_name: str) -> Product:
        """Get one product by SKU or name, with its price and how many are in stock."""
        sql = "SELECT * FROM products WHERE sku = ? OR instr(lower(name), lower(?))"
        return self._one(f"product called {sku_or_name}", sql, sku_or_name, sku_or_name)

    @tool(read_only=True)
    def list_products(self) -> list[Product]:
        """List all products, with their prices and stock."""
        return self.query("SELECT * FROM products")

    def restock(self, sku: str, quantity: int) -> Product:
        """Add units of a product to the stock."""
        if quantity < 1:
            raise ValueError("The quantity must be at least 1.")
        sql = "UPDATE products SET stock = stock + ? WHERE sku = ? RETURNING *"
        return self._one(f"product with the SKU {sku}", sql, quantity, sku)

    def ship_order(self, order_id: int) -> Order:
        """Ship an open order, and take its items out of the stock."""
        for item in self.get_order(order_id)["items"]:
            if self.get_product(item["sku"])["stock"] < item["quantity"]:
                raise ValueError(f"There is not enough {item['name']} in stock for order {order_id}.")
        order = self._move(order_id, "shipped")
        for item in order["items"]:
            self.query("UPDATE products SET stock = stock - ? WHERE sku = ?", item["quantity"], item["sku"])
        return order

    def set_price(self, sku: str, price: float) -> Product:
        """Change a product's price, in euros."""
        if price <= 0:
            raise ValueError("The price must be more than 0.")
        sql = "UPDATE products SET price = ? WHERE sku = ? RETURNING *"
        return self._one(f"product with the SKU {sku}", sql, price, sku)

    @tool(approval=True)
    def refund_order(self, order_id: int, amount: float | None = None) -> Order:
        """Refund an amount in euros on an order; with no amount, all that has not been refunded yet."""
        order = self.get_order(order_id)
        left = round(order["total"] - order["refunded"], 2)
        amount = left if amount is None else amount
        if not 0 < amount <= left:
            raise ValueError(
                f"Cannot refund {amount:.2f} euros: order {order_id} has {left:.2f} left to refund."
            )
        self.query("UPDATE orders SET refunded = round(refunded + ?, 2) WHERE id = ?", amount, order_id)
        return self.get_order(order_id)


def open_shop(home: str | Path, model: Any = None, **settings: Any) -> Universe:
    """Open the shop in the folder `home`, seeded the first time. Ask "Desk": colleagues lend it tools."""
    shop = Shop(home)
    docs = shop.path.parent / "docs"
    if not shop.path.exists():
        shop.reset()
    if not docs.exists():
        docs.mkdir()
        for name, text in POLICIES.items():
            (docs / name).write_text(text, encoding="utf-8")
    customers = [shop.find_customer, shop.get_customer, shop.list_customers]
    orders = [shop.get_order, shop.list_orders, shop.cancel_order]
    residents = [
        {
            "name": "Desk",
            "role": "the front desk of a tea shop",
            "instructions": "The user is a member of staff, not a customer. "
            "Email a customer only when asked to. An item is out of stock when its stock is 0.",
            "tools": [*customers, *orders, shop.send_email, shop.email_me, "research_docs", "math"],
        },
        {
            "name": "Stock",
            "role": "the stock keeper of a tea shop",
            "tools": [shop.get_product, shop.list_products, shop.restock, shop.ship_order],
        },
        {
            "name": "Cashier",
            "role": "the cashier of a tea shop",
            "tools": [shop.set_price, shop.refund_order],
        },
    ]
    # A loop over orders and their items soon takes more than the default of 25 calls. The tools are trusted
    # because only staff write to this database. Text from customers, such as order notes, would not be.
    return Universe(
        home, residents=residents, model=model, **{"max_steps": 40, "trust_tools": True} | settings
    )


def serve(desk: Resident, request: str, user: str) -> Run:
    """Run one request, show its plan, and ask at the terminal for each approval."""
    run = desk.run(request, user)
    if run.plan:
        print(f"Plan ({run.planned_by}):\n{run.plan}\n")
    while run.status == "needs_approval":
        run = desk.approve(run.id, input(f"{run.outcome}\nApprove? [y/N] ").strip().lower() in ("y", "yes"))
    print(f"[{run.status}] {run.outcome}")
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description="Ask the tea shop's front desk.")
    parser.add_argument("request", nargs="?", help="with none, a prompt asks for requests until Ctrl-D")
    parser.add_argument("--model", help="a litellm name")
    parser.add_argument("--home", default="shop-home", help="the folder that holds all state")
    parser.add_argument("--user", default="sam", help="the member of staff who is asking")
    parser.add_argument("--reset", action="store_true", help="start from a fresh database")
    options = parser.parse_args()
    if options.reset:
        Shop(options.home).reset()
    with open_shop(options.home, options.model) as universe, suppress(EOFError, KeyboardInterrupt):
        if options.request:
            raise SystemExit(0 if serve(universe["Desk"], options.request, options.user).done else 1)
        while True:
            try:
                serve(universe["Desk"], input("> "), options.user)
            except KaiverseError as error:
                print(error)


if __name__ == "__main__":
    try:
        main()
    except KaiverseError as error:
        raise SystemExit(str(error)) from None
