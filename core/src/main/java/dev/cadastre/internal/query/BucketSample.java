package dev.cadastre.internal.query;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.internal.table.Buckets;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.text.TokenCursor;
import java.math.BigInteger;
import java.util.List;
import java.util.function.Predicate;
import org.apache.iceberg.types.Types.NestedField;

/** {@code TABLESAMPLE(BUCKET x OUT OF y ON key)}; with no key, {@code ON rand()}. */
record BucketSample(LakeTable table, int bucket, int outOf, List<NestedField> key) {
  /** Reads what is between the brackets. */
  static BucketSample parse(LakeTable table, String text) {
    TokenCursor in = new TokenCursor(text);
    in.expect("BUCKET");
    int bucket = (int) in.integer("a bucket", 1, Integer.MAX_VALUE);
    in.expect("OUT OF");
    int outOf = (int) in.integer("a number of buckets", bucket, Integer.MAX_VALUE);
    List<NestedField> key;
    if (in.accept("ON rand ( )", "ON random ( )")) {
      key = List.of();
    } else if (in.accept("ON")) {
      key = in.list(() -> Columns.find(table.schema(), in.name("a column name")));
    } else if (table.buckets().isEmpty()) {
      throw badInput(
          "Table '" + table.name() + "' has no buckets, so TABLESAMPLE needs ON and a column.");
    } else {
      key = table.buckets().get(0).columns();
    }
    in.expectEnd();
    return new BucketSample(table, bucket - 1, outOf, key);
  }

  String condition() {
    return key.isEmpty()
        ? "random() < " + 1.0 / outOf
        : table.bucketSql(key, outOf) + " = " + bucket;
  }

  /** A hash has one remainder by any divisor that the two counts share. */
  Predicate<TableFile> fileTest() {
    for (Buckets buckets : table.buckets()) {
      if (buckets.columns().equals(key)) {
        int shared = BigInteger.valueOf(buckets.count()).gcd(BigInteger.valueOf(outOf)).intValue();
        return file -> {
          int own = buckets.ofFile().applyAsInt(file);
          return own == Buckets.UNKNOWN
              || (own == Buckets.NULLS ? bucket == 0 : own % shared == bucket % shared);
        };
      }
    }
    return file -> true;
  }
}
