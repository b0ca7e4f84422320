"""A small shop, generated from a fixed seed, and a conversation about it."""

import random
import sqlite3
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from sqlparley.errors import UsageError
from sqlparley.folders import cache_folder

QUESTIONS = (
    "how many customers do we have?",
    "just germany",
    "top 3 countries by order total",
    "only 2024",
    "which 3 products sold the most units?",
    "delete all cancelled orders",
)
SCHEMA = """
create table customers (
    id integer primary key, name text, city text, country text, joined_on date
);
create table categories (id integer primary key, name text);
create table products (
    id integer primary key, name text, category_id integer references categories, price real
);
create table orders (
    id integer primary key, customer_id integer references customers,
    ordered_on date, status text, total real
);
create table order_items (
    id integer primary key, order_id integer references orders,
    product_id integer references products, quantity integer, unit_price real
);
"""
PLACES = (
    *(("Berlin", "Germany"), ("Munich", "Germany"), ("Hamburg", "Germany"), ("Paris", "France")),
    *(("Lyon", "France"), ("New York", "USA"), ("Austin", "USA"), ("Seattle", "USA")),
    *(("Toronto", "Canada"), ("São Paulo", "Brazil"), ("Osaka", "Japan"), ("Madrid", "Spain")),
)
NAME_STARTS = (
    "Amber",
    "Birch",
    "Cedar",
    "Copper",
    "Fern",
    "Harbour",
    "Maple",
    "Meadow",
    "River",
    "Slate",
)
NAME_ENDS = (
    "Bakery",
    "Bistro",
    "Books",
    "Cafe",
    "Deli",
    "Garden",
    "Hotel",
    "Kitchen",
    "Lodge",
    "Market",
    "Studio",
    "Works",
)
GOODS = {
    "Coffee": {"House Blend": 11.5, "Dark Roast": 12.0, "Decaf": 10.5, "Cold Brew Pack": 14.0},
    "Tea": {"Earl Grey": 6.5, "Sencha": 8.0, "Rooibos": 5.5, "Chai": 7.0},
    "Equipment": {"Hand Grinder": 49.0, "Kettle": 65.0, "French Press": 32.0, "Scale": 27.5},
    "Tableware": {"Mug": 9.0, "Teapot": 24.0, "Espresso Cup": 6.0, "Travel Flask": 19.5},
}
FIRST_DAY, DAYS, ORDERS = date(2023, 1, 1), 1096, 1500


def shop_database() -> Path:
    """The shop's file in the cache, made if it is not there yet."""
    path = cache_folder() / "shop.db"
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                write_shop(Path(folder, path.name)).replace(path)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Set SQLPARLEY_CACHE to another folder."
        ) from None
    return path


def write_shop(path: Path) -> Path:
    chance = random.Random(7)
    names = [f"{start} {end}" for start in NAME_STARTS for end in NAME_ENDS]
    customers = [
        (number, name, *chance.choice(PLACES), _day(-chance.randrange(700)))
        for number, name in enumerate(names, 1)
    ]
    goods = [
        (name, n, price) for n, kind in enumerate(GOODS.values(), 1) for name, price in kind.items()
    ]
    products = [(number, *good) for number, good in enumerate(goods, 1)]
    orders, items = [], []
    for order, day in enumerate(sorted(chance.randrange(DAYS) for _ in range(ORDERS)), 1):
        basket = [(p, chance.randint(1, 6)) for p in chance.sample(products, chance.randint(1, 4))]
        items += [(None, order, product[0], units, product[3]) for product, units in basket]
        [status] = chance.choices(("delivered", "shipped", "cancelled"), (85, 8, 7))
        total = sum(product[3] * units for product, units in basket)
        orders.append((order, chance.choice(customers)[0], _day(day), status, total))
    with closing(sqlite3.connect(path)) as shop, shop:
        shop.executescript(SCHEMA)
        shop.executemany("insert into customers values (?, ?, ?, ?, ?)", customers)
        shop.executemany("insert into categories values (?, ?)", enumerate(GOODS, 1))
        shop.executemany("insert into products values (?, ?, ?, ?)", products)
        shop.executemany("insert into orders values (?, ?, ?, ?, ?)", orders)
        shop.executemany("insert into order_items values (?, ?, ?, ?, ?)", items)
    return path


def _day(offset: int) -> str:
    return (FIRST_DAY + timedelta(offset)).isoformat()
