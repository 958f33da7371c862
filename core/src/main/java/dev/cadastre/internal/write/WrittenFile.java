package dev.cadastre.internal.write;

import dev.cadastre.internal.engine.FloatCounts;
import dev.cadastre.internal.parquet.ParquetFile;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A finished and checked file in the scratch folder. */
public record WrittenFile(
    ParquetFile parquet, List<@Nullable Object> division, String region, FloatCounts floats) {
  public Path path() {
    return Path.of(parquet.source().name());
  }
}
