package dev.cadastre.internal.maintain;

import static dev.cadastre.CadastreException.badInput;

import dev.cadastre.Reader;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.TableFile;
import dev.cadastre.internal.table.state.Expectation;
import dev.cadastre.internal.workload.LogReader;
import dev.cadastre.internal.workload.Workload;
import dev.cadastre.internal.workload.lake.LakeLog;
import dev.cadastre.internal.workload.log.LogSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The history that another engine exported, as status and maintain read it. */
record Exports(Workspace workspace, LakeLog log, Optional<Reader> reader) {
  static Optional<Exports> of(Workspace workspace, Optional<Path> path, Optional<Reader> reader) {
    if (path.isEmpty() && reader.isPresent()) {
      throw badInput(
          "--reader needs that engine's own queries. Give --queries a file or a folder.");
    }
    return path.map(
        given ->
            new Exports(
                workspace,
                new LakeLog(workspace, LogSource.read(given, workspace.listener())),
                reader));
  }

  /** What was asked of a table since a moment, in milliseconds since 1970. */
  Workload workload(LakeTable table, List<TableFile> files, long since) {
    Reader engine =
        reader
            .or(
                () ->
                    Expectation.of(table, table.readableLayout().layout()).map(Expectation::reader))
            .orElse(null);
    return LogReader.read(
        workspace, table, files, log.of(table.name()).since(since), false, engine);
  }

  Workload withoutJoins(LakeTable table, List<TableFile> files) {
    return LogReader.withoutJoins(workspace, table, files, log.of(table.name()));
  }
}
