package dev.cadastre.internal.advise;

import static dev.cadastre.CadastreException.badInput;
import static java.util.Objects.requireNonNull;

import dev.cadastre.Advice;
import dev.cadastre.CadastreException;
import dev.cadastre.OptimizeOptions;
import dev.cadastre.Report;
import dev.cadastre.internal.catalog.Workspace;
import dev.cadastre.internal.layout.Choice;
import dev.cadastre.internal.layout.Share;
import dev.cadastre.internal.optimize.Optimization;
import dev.cadastre.internal.optimize.Optimizer;
import dev.cadastre.internal.optimize.Proposal;
import dev.cadastre.internal.optimize.WayBack;
import dev.cadastre.internal.table.Change;
import dev.cadastre.internal.table.Columns;
import dev.cadastre.internal.table.Edit;
import dev.cadastre.internal.table.Feature;
import dev.cadastre.internal.table.LakeTable;
import dev.cadastre.internal.table.state.StoredLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;

/** Gives a table the design that a study chose, and rewrites it. */
public final class AdviceApplier {
  private AdviceApplier() {}

  /**
   * Applies advice that was given earlier. Rows may have changed since, but not the table's design.
   */
  public static Report run(Workspace workspace, Advice advice) {
    if (!(advice instanceof Advised given)
        || !given.study().table().host().equals(workspace.host())) {
      throw badInput("Only advice that this Cadastre gave can be applied. Call advise again.");
    }
    Study study = given.study();
    LakeTable then = study.table();
    checkTarget(then);
    workspace.warehouse().require(then.name());
    LakeTable now = then.refreshed();
    if (!now.schema().sameSchema(then.schema())
        || !now.spec().equals(then.spec())
        || !now.readableLayout().stamp().equals(then.readableLayout().stamp())) {
      throw new CadastreException(
          CadastreException.Kind.CONFLICT,
          "The columns, partitions, layout or target file size of '%s' have changed since this advice was given, or it was applied already. Call advise again."
              .formatted(now.name()),
          null);
    }
    Report.Builder report = Report.builder().result(advice).put("table", advice.table());
    describe(apply(workspace, study, now), report, "");
    return report.build();
  }

  static void checkTarget(LakeTable table) {
    if (table.name().namespace().isEmpty() && !table.supports(Feature.REWRITES)) {
      throw badInput(
          "--apply needs a table. Make one of these files with cadastre load or cadastre adopt.");
    }
    table.require(Feature.REWRITES, "--apply");
  }

  /** The rewrite, unless the advice is to change nothing. */
  static Optional<Optimization> apply(Workspace workspace, Study study, LakeTable table) {
    Recommendation advice = study.advice();
    Choice choice = advice.chosen().choice();
    if (choice == null) {
      return Optional.empty();
    }
    Change design = declaration(advice, table);
    LakeTable altered = table;
    boolean redesigned = !design.equals(Change.NONE);
    if (redesigned) {
      altered = table.forWriting().commit(design.and(Change.of(new Edit.NoteUndo(false))));
    }
    // The sample and the cuts into files are of the rows that were studied.
    boolean sameRows = table.version().equals(study.table().version());
    Proposal proposal =
        new Proposal(
            new StoredLayout(choice.layout(), advice.target()),
            true,
            advice.facts().workload(),
            sameRows ? study.survey() : null,
            sameRows ? choice : null,
            null,
            advice.expectation());
    return Optional.of(
        Optimizer.run(workspace, altered, new OptimizeOptions().full(true), proposal, redesigned));
  }

  static void describe(Optional<Optimization> applied, Report.Builder report, String gap) {

    if (applied.isEmpty()) {
      report.line(gap + "There is nothing to apply.").put("applied", false);
      return;
    }
    Optimization done = applied.get();
    report
        .result(done)
        .line(gap + "Applied.")
        .line(done.account())
        .put("share_read_achieved", done.achieved().map(Share::files).orElse(null))
        .put("row_group_share_read_achieved", done.achieved().map(Share::rowGroups).orElse(null))
        .put("files_after", done.filesAfter())
        .put("bytes_written", done.bytesWritten())
        .put("table_bytes_after", requireNonNull(done.done()).bytes())
        .put("applied", true);
    WayBack.put(done.done().wayBack(), report);
  }

  private static Change declaration(Recommendation advice, LakeTable table) {
    Design design = advice.chosen().design();
    Schema schema = table.schema();
    Change change = Change.NONE;
    if (!Judge.alike(design.spec(), table.spec())) {
      change =
          Change.of(
              new Edit.Repartition(
                  fieldsOnlyIn(table.spec(), design.spec(), true),
                  fieldsOnlyIn(design.spec(), table.spec(), false)));
    }
    for (int column : design.bloomColumns()) {
      change =
          change.and(
              Change.of(
                  Edit.set(
                      TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX
                          + schema.findColumnName(column),
                      "true")));
    }
    if (advice.writeMode().equals("merge-on-read") && table.supports(Feature.MASKS)) {
      change = change.and(Change.of(Edit.set(TableProperties.MERGE_MODE, advice.writeMode())));
    }
    return change;
  }

  private static List<Edit.Field> fieldsOnlyIn(
      PartitionSpec spec, PartitionSpec other, boolean named) {
    List<Edit.Field> fields = new ArrayList<>();
    for (PartitionField field : spec.fields()) {
      String transform = field.transform().toString();
      if (!field.transform().isVoid()
          && other.getFieldsBySourceId(field.sourceId()).stream()
              .noneMatch(same -> same.transform().toString().equals(transform))) {
        fields.add(
            new Edit.Field(
                Columns.name(spec.schema(), field.sourceId()),
                transform,
                named ? field.name() : null));
      }
    }
    return fields;
  }
}
