package dev.cadastre.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cadastre.bench.workload.Draws;
import dev.cadastre.bench.workload.Term;
import dev.cadastre.bench.workload.Workload;
import dev.cadastre.internal.engine.Duck;
import dev.cadastre.internal.text.Sql;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ShareReadTest {
  @Test
  void countsTheRowsOfEveryBlockThatCannotBeRuledOut(@TempDir Path folder) {
    try (Duck duck = new Duck(256 << 20, folder)) {
      Path small = write(duck, folder, 0, 2048);
      Path large = write(duck, folder, 2048, 8192);
      ShareRead score =
          new ShareRead(
              duck, List.of(List.of(Term.of("x", "=", 5)), List.of(Term.of("x", ">=", 8000))));

      assertThat(score.byFile(List.of(small, large))).isEqualTo((0.25 + 0.75) / 2);
      assertThat(score.byRowGroup(List.of(small, large))).isEqualTo((0.25 + 0.25) / 2);
    }
  }

  @Test
  void drawsWhatPythonDraws() {
    Draws draws = new Draws(1);

    assertThat(IntStream.range(0, 4).map(i -> draws.between(1, 100)))
        .containsExactly(18, 73, 98, 9);
  }

  @ParameterizedTest
  @EnumSource
  void scoresOnOtherQueriesThanItTrainsOn(Workload workload) {
    assertThat(workload.test())
        .hasSameSizeAs(workload.training())
        .isNotEqualTo(workload.training());
  }

  private static Path write(Duck duck, Path folder, int from, int to) {
    Path file = folder.resolve(from + ".parquet");
    duck.execute(
        "COPY (FROM range(%s, %s) AS t(x)) TO %s (ROW_GROUP_SIZE 2048)"
            .formatted(from, to, Sql.string(file.toString())));
    return file;
  }
}
