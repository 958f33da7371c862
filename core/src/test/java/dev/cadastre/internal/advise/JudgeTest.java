package dev.cadastre.internal.advise;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.AdviseOptions;
import dev.cadastre.internal.engine.DuckTypes;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.ColumnSizes;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.layout.learn.Sample;
import dev.cadastre.internal.optimize.Gauge;
import dev.cadastre.internal.parquet.FooterSizes;
import dev.cadastre.internal.parquet.ParquetFile;
import dev.cadastre.internal.sql.Declarations;
import dev.cadastre.internal.table.FilterText;
import dev.cadastre.internal.workload.Usage;
import dev.cadastre.internal.workload.Workload;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;

/** The advisor's judgements, on tables of any size that are described by their statistics. */
class JudgeTest {
  private static final int DAYS = 365;
  private static final long MB = 1 << 20;
  private static final Schema SCHEMA =
      DuckTypes.newSchema(
          List.of(
              NestedField.optional(0, "day", Types.DateType.get()),
              NestedField.optional(0, "ingested", Types.DateType.get()),
              NestedField.optional(0, "country", Types.LongType.get()),
              NestedField.optional(0, "city", Types.LongType.get()),
              NestedField.optional(0, "client_id", Types.LongType.get()),
              NestedField.optional(0, "ts", Types.TimestampType.withoutZone()),
              NestedField.optional(0, "event_id", Types.LongType.get())));
  private static final long[] DISTINCT = {
    DAYS, DAYS, 4, 2000, 5_000_000, DAYS * 86_400_000_000L, 1L << 50
  };

  private final Random random = new Random(1);
  private Design current = new Design(PartitionSpec.unpartitioned(), Layout.PACKED, Set.of());
  private Share share = new Share(1, 1);
  private Facts.Writes writes = new Facts.Writes(30, 0, 0, 1);
  private Map<Integer, Double> joins = Map.of();
  private Map<Integer, Double> merges = Map.of();
  private final AdviseOptions options = new AdviseOptions();

  /** A table whose rows take 100 bytes in any order. */
  private record Described(Share share, long files) implements Gauge {
    @Override
    public Share now(Workload queries) {
      return share;
    }

    @Override
    public ColumnSizes sizes() {
      return FooterSizes.of(List.of(), SCHEMA, ParquetFile.NO_NAMES).withRow(100);
    }

    @Override
    public ColumnSizes after(Sample sample, PartitionSpec spec, Choice choice) {
      return sizes();
    }
  }

  /** Each shape is the columns that a query looks up, with commas between them. */
  private Recommendation advise(long bytesADay, String... shapes) {
    Map<Integer, List<Object>> columns = new HashMap<>();
    IntStream.range(0, DISTINCT.length)
        .forEach(
            i ->
                columns.put(
                    i + 1,
                    random
                        .longs(20_000, 0, DISTINCT[i])
                        .<Object>mapToObj(value -> value)
                        .toList()));
    List<Query> log =
        IntStream.range(0, 60)
            .mapToObj(i -> new Query(filter(shapes[i % shapes.length]), 1))
            .toList();
    Workload workload = Workload.of(log, new Usage(Set.of(), joins, merges, false));
    Sample sample = Sample.of(columns, DAYS * bytesADay / 100);
    return Judge.advise(
        new Facts(
            SCHEMA,
            sample,
            100,
            workload,
            current,
            new Described(share, Math.max(2, DAYS * bytesADay / (256 * MB))),
            1,
            writes,
            null),
        null,
        List.of(),
        options);
  }

  private Filter filter(String shape) {
    return Filter.and(
        Stream.of(shape.split(","))
            .filter(name -> !name.isEmpty())
            .map(JudgeTest::id)
            .map(id -> Filter.equalTo(id, random.nextLong(DISTINCT[id - 1])))
            .toList());
  }

  private static int id(String column) {
    return SCHEMA.findField(column).fieldId();
  }

  private static String partitions(Recommendation advice) {
    return FilterText.partitioning(advice.chosen().design().spec(), SCHEMA);
  }

  private void has(String clauses) {
    current = Declarations.design(SCHEMA, clauses);
  }

  @Test
  void theTimeGrainFollowsTheVolume() {
    Recommendation large = advise(400 * MB, "day");
    assertThat(partitions(large)).isEqualTo("days(day)");
    assertThat(large.reasons().get(0)).contains("100.0% of queries filter day", "400 MB");
    assertThat(large.target().bytes()).isBetween(128 * MB, 1024 * MB);
    assertThat(partitions(advise(5 * MB, "day"))).isIn("months(day)", "");
  }

  @Test
  void idsAndRawTimestampsNeverBecomePartitions() {
    Recommendation advice = advise(400 * MB, "client_id", "event_id", "ts");
    assertThat(partitions(advice)).isEmpty();
    assertThat(advice.reasons().toString())
        .contains("Never partition by the value of client_id", "of event_id", "of ts");
  }

  @Test
  void aCountryMayBeCrossedWithTheDayAndACityIsClustered() {
    assertThat(partitions(advise(2000 * MB, "day,country"))).isEqualTo("days(day), country");
    Recommendation city = advise(2000 * MB, "day,city");
    assertThat(partitions(city)).isEqualTo("days(day)");
    assertThat(city.chosen().design().layout().columns()).contains(id("city"));
    assertThat(city.reasons().toString()).contains("city is clustered instead");
  }

  @Test
  void aPartitionOnTheWrongDateIsFlagged() {
    has("PARTITIONED BY (ingested)");
    assertThat(advise(400 * MB, "day").warnings().toString())
        .contains("partitioned on ingested", "100.0% filter day");
  }

  @Test
  void aTableReadWholeGetsLargeFilesAndNoPartitionsUnlessItMustDropSome() {
    Recommendation whole = advise(400 * MB, "");
    assertThat(partitions(whole)).isEmpty();
    assertThat(whole.target().bytes()).isEqualTo(1024 * MB);
    options.retention(Duration.ofDays(400));
    assertThat(partitions(advise(400 * MB, ""))).isEqualTo("days(day)");
  }

  @Test
  void uselessConstantAndDilutingKeysAreFlaggedWithTheirLoss() {
    has("PARTITIONED BY (country) CLUSTER BY (city, event_id, country)");
    assertThat(advise(20 * MB, "city,country").warnings().toString())
        .contains(
            "event_id, which no query filters: queries read", "country, which is already constant");
    has("CLUSTER BY (city, day, client_id, ts, event_id, ingested)");
    String[] mostlyCity =
        Stream.concat(
                Collections.nCopies(25, "city").stream(),
                Stream.of("day", "client_id", "ts", "event_id", "ingested"))
            .toArray(String[]::new);
    assertThat(advise(20 * MB, mostlyCity).warnings().toString())
        .contains("6 columns, which dilutes the gain", "just city");
  }

  @Test
  void frequentLargeJoinsGetBuckets() {
    joins = Map.of(id("client_id"), 50.0);
    assertThat(partitions(advise(100 * MB, ""))).matches("bucket\\(\\d+, client_id\\)");
    assertThat(partitions(advise(MB, ""))).isEmpty();
  }

  @Test
  void howATableIsWrittenDecidesHowItShouldBe() {
    assertThat(advise(20 * MB, "day").writeMode()).isEqualTo("append-only");
    merges = Map.of(id("client_id"), 30.0);
    writes = new Facts.Writes(0, 80, 75, 3);
    Recommendation advice = advise(20 * MB, "client_id", "day");
    assertThat(advice.writeMode()).isEqualTo("merge-on-read");
    assertThat(advice.reasons().toString()).contains("MERGE key client_id", "cluster on it");
    assertThat(advice.warnings().toString())
        .contains("75 of the last 80 merges", "3 writers", "waves");
  }

  @Test
  void aGoodLayoutIsLeftAloneAndRareKeysGetBloomFilters() {
    share = new Share(0.001, 0.0001);
    assertThat(advise(20 * MB, "city").changesNothing()).isTrue();
    share = new Share(1, 1);
    assertThat(advise(400 * MB, "event_id", "city", "client_id").chosen().design().bloomColumns())
        .contains(id("event_id"));
  }
}
