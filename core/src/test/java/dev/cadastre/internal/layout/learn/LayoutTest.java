package dev.cadastre.internal.layout.learn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.cadastre.CadastreException;
import dev.cadastre.Fuzz;
import dev.cadastre.internal.layout.Bytes;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Cut;
import dev.cadastre.internal.layout.Filter;
import dev.cadastre.internal.layout.Key;
import dev.cadastre.internal.layout.Layout;
import dev.cadastre.internal.layout.LayoutCodec;
import dev.cadastre.internal.layout.Node;
import dev.cadastre.internal.layout.Query;
import dev.cadastre.internal.layout.Routing;
import dev.cadastre.internal.layout.Sizes;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayoutTest {
  private static Sample grid(int axes, int side) {
    int rows = (int) Math.pow(side, axes);
    Map<Integer, List<Object>> columns = new HashMap<>();
    for (int axis = 0; axis < axes; axis++) {
      long step = (long) Math.pow(side, axis);
      columns.put(
          axis + 1, LongStream.range(0, rows).<Object>mapToObj(row -> row / step % side).toList());
    }
    return Sample.of(columns, rows);
  }

  private static List<Key> keys(int axes) {
    return IntStream.rangeClosed(1, axes).mapToObj(Key::ascending).toList();
  }

  @ParameterizedTest
  @CsvSource({"1, 8", "2, 16", "3, 8", "4, 4"})
  void aHilbertCurveVisitsEveryCellByStepsOfOne(int axes, int side) {
    Sample sample = grid(axes, side);
    Routing routing =
        Router.route(
            Layout.declared(Layout.Strategy.HILBERT, keys(axes)), "", sample, new Sizes(1, 1));
    List<Integer> path =
        Cell.of(sample).leaves(routing.tree()).stream().map(cell -> cell.rows()[0]).toList();
    assertThat(path).hasSize(sample.size()).doesNotHaveDuplicates();
    for (int i = 1; i < path.size(); i++) {
      int from = path.get(i - 1);
      int to = path.get(i);
      assertThat(
              keys(axes).stream()
                  .map(key -> sample.values(key.column()))
                  .mapToLong(values -> Math.abs((Long) values.get(from) - (Long) values.get(to)))
                  .sum())
          .isEqualTo(1);
    }
  }

  @Test
  void aZOrderInterleavesItsKeys() {
    Sample sample = grid(2, 4);
    Routing routing =
        Router.route(Layout.declared(Layout.Strategy.ZORDER, keys(2)), "", sample, new Sizes(1, 1));
    assertThat(Cell.of(sample).leaves(routing.tree()).stream().limit(8).map(cell -> cell.rows()[0]))
        .containsExactly(0, 4, 1, 5, 8, 12, 9, 13);
  }

  @Test
  void learnedLeavesStayWithinTheirSizesHoweverSkewedTheQueries() {
    Sample sample = grid(2, 200);
    List<Query> log =
        LongStream.range(0, 50)
            .mapToObj(i -> new Query(new Filter.Compare(1, Filter.Operator.EQUAL, i % 3), 1))
            .toList();
    Choice choice = LayoutChooser.choose(sample, log, new Sizes(1000, 100_000));
    assertThat(Cell.of(sample).leaves(choice.layout().tree()))
        .hasSizeBetween(36, 42)
        .allMatch(cell -> cell.size() >= 400 && cell.size() <= 2100);
  }

  private static Layout stored() {
    List<Object> values =
        List.of(
            -1L,
            Double.NaN,
            new BigDecimal("1.50"),
            "a b%é",
            true,
            new UUID(-1, 1),
            Bytes.of(new byte[] {0, -1}));
    Filter filter =
        Filter.or(
            IntStream.range(0, values.size())
                .<Filter>mapToObj(i -> new Filter.In(i, List.of(values.get(i))))
                .toList());
    Node tree =
        new Node.Split(
            new Cut(List.of(new Key(0, true, false), Key.ascending(3)), Arrays.asList(5L, null)),
            Node.leaf(),
            Node.leaf());
    return new Layout("id", Layout.Strategy.TREE, keys(2), List.of(new Query(filter, 2.5)), tree);
  }

  @Test
  void formatVersionOneIsReadAndWritten() {
    String body =
        "v1 sid TREE 2 af1 af2 1 2.5 or 7 in 0 1 i-1 in 1 1 fNaN in 2 1 d1.50 in 3 1 sa+b%25%C3%A9 in 4 1 btrue"
            + " in 5 1 uffffffff-ffff-ffff-0000-000000000001 in 6 1 x00ff 2 dl0 i5 af3 n 0 0";
    String text = body + " " + LayoutCodec.checksum(body);
    assertThat(LayoutCodec.write(stored())).isEqualTo(text);
    assertThat(LayoutCodec.read(text)).isEqualTo(stored());
    assertThatThrownBy(() -> LayoutCodec.read(text.replace("v1", "v2")))
        .hasMessageContaining("Upgrade");
  }

  @Property(tries = 3000, seed = "1")
  void aMangledLayoutIsReadOrRefusedPlainly(@ForAll long seed) {
    String body =
        Fuzz.mangle(LayoutCodec.write(stored()).replaceFirst(" \\S+$", ""), new Random(seed));
    Throwable failure =
        catchThrowable(() -> LayoutCodec.read(body + " " + LayoutCodec.checksum(body)));
    assertThat(failure == null || failure instanceof CadastreException)
        .as("%s: %s", body, failure)
        .isTrue();
  }

  /**
   * Two even columns, and a third in which {@code rare} of the rows are 1000 and the rest below
   * 100.
   */
  private static Sample withTail(double rare, long seed) {
    Random random = new Random(seed);
    Map<Integer, List<Object>> columns = new HashMap<>();
    columns.put(1, random.longs(40_000, 0, 1000).<Object>mapToObj(value -> value).toList());
    columns.put(2, random.longs(40_000, 0, 1000).<Object>mapToObj(value -> value).toList());
    columns.put(
        3,
        random
            .doubles(40_000)
            .<Object>mapToObj(draw -> draw < rare ? 1000L : random.nextLong(100))
            .toList());
    return Sample.of(columns, 4_000_000);
  }

  @Property(tries = 12, seed = "1")
  void aRareValueThatQueriesAskForGetsAFileInEverySample(@ForAll long seed) {
    // The tail is about as large as the smallest file allowed, so that samples disagree on whether
    // it fills one.
    Sample sample = withTail(0.014, seed);
    List<Query> log = new ArrayList<>();
    Random random = new Random(seed);
    for (int i = 0; i < 30; i++) {
      log.add(new Query(Filter.equalTo(1, random.nextLong(1000)), 1));
      log.add(new Query(Filter.equalTo(2, random.nextLong(1000)), 1));
      log.add(new Query(new Filter.Compare(3, Filter.Operator.GREATER, 500L), 1));
    }

    Choice choice = LayoutChooser.choose(sample, log, new Sizes(125_000, 125_000));

    assertThat(choice.layout().strategy()).isEqualTo(Layout.Strategy.TREE);
    assertThat(CostModel.predict(log.subList(2, 3), sample, choice.routing()).files())
        .isLessThan(0.04);
  }

  @Test
  void imaginedQueriesKeepRealFavouritesAndDropChanceOnes() {
    assertThat(shareOfFirst(13, 9, 10, 8)).isBetween(0.23, 0.28);
    assertThat(shareOfFirst(130, 9, 10, 8)).isBetween(0.76, 0.86);
    assertThat(shareOfFirst(0.82, 0.06, 0.06, 0.06)).isGreaterThan(0.4);
  }

  /** How often the first of some values, logged with these weights, is asked for again. */
  private static double shareOfFirst(double... weights) {
    List<Query> log =
        IntStream.range(0, weights.length)
            .mapToObj(i -> new Query(Filter.equalTo(1, (long) i), weights[i]))
            .toList();
    List<Filter> imagined = new WorkloadModel(log, grid(1, 4)).imagine(4000, 1);
    return Collections.frequency(imagined, log.get(0).filter()) / 4000.0;
  }

  @Test
  void imaginedQueriesStayWhereTheLoggedOnesBunch() {
    List<Query> log =
        LongStream.range(0, 100)
            .mapToObj(i -> new Query(Filter.equalTo(1, i < 10 ? 900 * i : 9000 + 7 * i), 1))
            .toList();

    List<Filter> imagined = new WorkloadModel(log, grid(1, 10_000)).imagine(1000, 1);

    assertThat(imagined)
        .filteredOn(filter -> (Long) ((Filter.Compare) filter).value() >= 9000)
        .hasSizeBetween(840, 930);
  }
}
