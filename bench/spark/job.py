"""The rival: a Spark job written for the customers example, which lists the keys that differ.

scripts/spark starts it, on the databases that CUSTOMERS_MYSQL and CUSTOMERS_CASSANDRA name. It stays up, and so
warm. Each line of its input asks for one check, and gets one line of JSON in reply. A sweep has no window:

    {"variant": "hash", "window": ["2026-01-01 00:00:00", "2026-01-02 00:00:00"]}
"""

import json
import os
import sys
from collections.abc import Callable, Iterable
from itertools import pairwise
from urllib.parse import unquote, urlsplit

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

MYSQL = urlsplit(os.environ["CUSTOMERS_MYSQL"])
CASSANDRA = urlsplit(os.environ["CUSTOMERS_CASSANDRA"])
JDBC_URL = f"jdbc:mysql://{MYSQL.hostname}:{MYSQL.port or 3306}{MYSQL.path}?sslMode=DISABLED"
JDBC = {
    "user": unquote(MYSQL.username or "root"),
    "password": unquote(MYSQL.password or ""),
    "driver": "com.mysql.cj.jdbc.Driver",
    "sessionInitStatement": "SET SESSION group_concat_max_len = 16777216",
}
KEY_RANGES = 8

STAMP = "CAST(last_updated AS CHAR)"
TABLES = {"customer": "customer_info", "phones": "phone_info", "emails": "email_info"}
# For each part of a document, its JSON fields with their MySQL expressions.
COLUMNS = {
    "customer": {"customerId": "customer_id", "firstName": "first_name", "lastName": "last_name", "lastUpdated": STAMP},
    "phones": {"phoneType": "phone_type", "phoneNumber": "phone_number", "lastUpdated": STAMP},
    "emails": {"emailType": "email_type", "emailAddress": "email_address", "lastUpdated": STAMP},
}
LISTS = ("phones", "emails")

Sides = tuple[DataFrame, DataFrame]


def fields(part: str, prefix: str = "") -> list[str]:
    return [prefix + field for field in COLUMNS[part]]


def ddl(part: str) -> str:
    return ", ".join(field + " string" for field in fields(part))


class Reader:
    """Reads both sides for one check."""

    def __init__(self, spark: SparkSession, window: list[str] | None) -> None:
        self.spark = spark
        self.changed = ""
        if window:
            within = f"last_updated >= '{window[0]}' AND last_updated < '{window[1]}'"
            self.changed = " UNION ".join(f"SELECT customer_id FROM {table} WHERE {within}" for table in TABLES.values())
        self.ranges = [] if window else self.key_ranges()

    def query(self, sql: str, ranges: list[str] | None = None) -> DataFrame:
        if ranges:
            return self.spark.read.jdbc(JDBC_URL, f"({sql}) t", predicates=ranges, properties=JDBC)
        return self.spark.read.jdbc(JDBC_URL, f"({sql}) t", properties=JDBC)

    def key_ranges(self) -> list[str]:
        """Cuts keys like C000000123 evenly. The first and the last range are open."""
        ends = self.query("SELECT MIN(customer_id), MAX(customer_id) FROM customer_info").collect()[0]
        low, high = (int(key[1:]) for key in ends)
        cuts = [f"'C{low + (high - low) * i // KEY_RANGES:09d}'" for i in range(1, KEY_RANGES)]
        return [f"id < {cuts[0]}", *(f"id >= {a} AND id < {b}" for a, b in pairwise(cuts)), f"id >= {cuts[-1]}"]

    def table(self, table: str, columns: Iterable[str]) -> DataFrame:
        if self.changed:
            table = f"({self.changed}) w JOIN {table} USING (customer_id)"
        return self.query(f"SELECT customer_id AS id, {', '.join(columns)} FROM {table}", self.ranges)

    def rows(self, part: str) -> DataFrame:
        return self.table(TABLES[part], (f"{sql} AS {field}" for field, sql in COLUMNS[part].items()))

    def documents(self) -> DataFrame:
        options = {"keyspace": CASSANDRA.path[1:], "table": "customer_json", "directJoinSetting": "on" if self.changed else "off"}
        documents = self.spark.read.format("org.apache.spark.sql.cassandra").options(**options).load()
        if self.changed:
            ids = self.query(f"SELECT customer_id AS wanted FROM ({self.changed}) w")
            documents = ids.join(documents, ids.wanted == documents.customer_id)
        schema = ", ".join([ddl("customer")] + [f"{part} array<struct<{ddl(part)}>>" for part in LISTS])
        return documents.select(F.col("customer_id").alias("id"), F.from_json("customer_json", schema).alias("d"))


def plain(read: Reader) -> Sides:
    """Shuffles and compares the values themselves."""
    source = read.rows("customer")
    for part in LISTS:
        lists = read.rows(part).groupBy("id").agg(F.collect_list(F.struct(*fields(part))).alias(part))
        source = source.join(lists, "id", "left")

    def value(prefix: str) -> str:
        lists = [f"sort_array(coalesce({prefix}{part}, array())) AS {part}" for part in LISTS]
        return f"struct({', '.join(fields('customer', prefix) + lists)}) AS v"

    return source.selectExpr("id", value("")), read.documents().selectExpr("id", value("d."))


def hashed(read: Reader) -> Sides:
    """Shuffles one number per customer: the wrapping sum of its rows' hashes, in which order has no part."""

    def digest(part: str, prefix: str = "") -> str:
        # xxhash64 skips nulls, so they are marked.
        return f"xxhash64('{part}', {', '.join(f'{field}, isnull({field})' for field in fields(part, prefix))})"

    a, b, c = (read.rows(part).selectExpr("id", digest(part) + " AS h", f"{part == 'customer'} AS parent") for part in TABLES)
    source = a.union(b).union(c).groupBy("id").agg(F.sum("h").alias("v"), F.max("parent").alias("parent")).where("parent")
    sums = [f"coalesce(aggregate(d.{part}, 0L, (s, x) -> s + {digest(part, 'x.')}), 0L)" for part in LISTS]
    return source.drop("parent"), read.documents().selectExpr("id", " + ".join([digest("customer", "d."), *sums]) + " AS v")


def pushdown(read: Reader) -> Sides:
    """MySQL groups the lists, so JDBC carries one row per customer. Values must not hold the characters 29 to 31."""

    def line(values: Iterable[str]) -> str:
        return "concat_ws('\x1f', " + ", ".join(f"ifnull({value}, '\x1d')" for value in values) + ")"

    columns = [line(COLUMNS["customer"].values()) + " AS customer"] + [
        f"(SELECT GROUP_CONCAT({line(COLUMNS[part].values())} SEPARATOR '\x1e') FROM {TABLES[part]} x"
        f" WHERE x.customer_id = customer_info.customer_id) AS {part}"
        for part in LISTS
    ]
    ours = [f"sort_array(split({part}, '\x1e'))" for part in LISTS]
    theirs = [f"sort_array(transform(d.{part}, x -> {line(fields(part, 'x.'))}))" for part in LISTS]
    digest = "xxhash64({}, 'phones', {}, 'emails', {}) AS v".format
    return (
        read.table("customer_info", columns).selectExpr("id", digest("customer", *ours)),
        read.documents().selectExpr("id", digest(line(fields("customer", "d.")), *theirs)),
    )


VARIANTS: dict[str, Callable[[Reader], Sides]] = {"plain": plain, "hash": hashed, "pushdown": pushdown}


def differences(source: DataFrame, target: DataFrame) -> list[dict[str, str]]:
    joined = source.toDF("key", "s").join(target.toDF("key", "t").hint("shuffle_hash"), "key", "full_outer")
    kind = "CASE WHEN t IS NULL THEN 'missing' WHEN s IS NULL THEN 'extra' ELSE 'different' END AS kind"
    return [row.asDict() for row in joined.where("NOT s <=> t").selectExpr("key", kind).collect()]


def start() -> SparkSession:
    builder = SparkSession.builder
    for name, value in {
        "spark.sql.extensions": "com.datastax.spark.connector.CassandraSparkExtensions",
        "spark.cassandra.connection.host": str(CASSANDRA.hostname),
        "spark.cassandra.connection.port": str(CASSANDRA.port or 9042),
        "spark.cassandra.input.consistency.level": "LOCAL_QUORUM",
        "spark.cassandra.input.fetch.sizeInRows": "5000",
        "spark.cassandra.concurrent.reads": "128",
        "spark.sql.shuffle.partitions": str(os.cpu_count()),
        "spark.sql.adaptive.enabled": "false",
        "spark.shuffle.compress": "false",
    }.items():
        builder = builder.config(name, value)
    return builder.getOrCreate()


def main() -> None:
    spark = start()
    # The caller measures the memory of the JVM, which does the work.
    pid = getattr(spark.sparkContext, "_gateway").proc.pid  # noqa: B009
    for line in sys.stdin:
        request = json.loads(line)
        found = differences(*VARIANTS[request["variant"]](Reader(spark, request.get("window"))))
        print(json.dumps({"findings": found, "pid": pid}), flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
