package dev.cadastre.internal.engine;

import java.nio.file.Path;
import java.util.List;

/** One way to read data files. Files whose readers are equal are scanned together. */
public interface FileReader {
  /**
   * A query with the columns under their ids, then {@code file_index} and {@code file_row_number}.
   */
  String select(List<Path> files);
}
