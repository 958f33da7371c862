package dev.cadastre.spark.internal.log;

import static scala.jdk.javaapi.CollectionConverters.asJava;

import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.analysis.ResolvedIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceTableAsSelect;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.execution.command.AlterTableDropPartitionCommand;
import org.apache.spark.sql.execution.command.TruncateTableCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.SaveIntoDataSourceCommand;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/** What a command does to its table, where that bears on the table's layout. */
final class Writes {
  private static final String DELTA_COMMANDS = "org.apache.spark.sql.delta.commands.";

  private Writes() {}

  /** A statement that says that the command replaces or drops a table's rows by partition. */
  static Optional<String> overwrite(LogicalPlan command) {
    return overwritten(command).map(table -> "INSERT OVERWRITE TABLE " + table + " SELECT 1");
  }

  private static Optional<String> overwritten(LogicalPlan command) {
    String name = command.getClass().getSimpleName();
    if (command instanceof V2WriteCommand write
        && name.contains("Overwrite")
        && write.table() instanceof DataSourceV2Relation table) {
      return TableNames.of(table);
    } else if (command instanceof ReplaceTableAsSelect replace
        && replace.name() instanceof ResolvedIdentifier table) {
      return Optional.of(TableNames.of(table.identifier()));
    } else if (command instanceof InsertIntoHadoopFsRelationCommand insert
        && insert.mode() == SaveMode.Overwrite) {
      if (insert.catalogTable().isDefined()) {
        return Optional.of(TableNames.of(insert.catalogTable().get().identifier()));
      }
      return Optional.of(TableNames.at("parquet", TableNames.folder(List.of(insert.outputPath()))))
          .filter(table -> insert.fileFormat() instanceof ParquetFileFormat);
    } else if (command instanceof SaveIntoDataSourceCommand save
        && save.mode() == SaveMode.Overwrite
        && save.options().contains("path")) {
      return Optional.of(TableNames.at("delta", new Path(save.options().apply("path"))))
          .filter(table -> save.dataSource().getClass().getSimpleName().equals("DeltaDataSource"));
    } else if (command instanceof AlterTableDropPartitionCommand drop) {
      return Optional.of(TableNames.of(drop.tableName()));
    } else if (command instanceof TruncateTableCommand truncate
        && truncate.partitionSpec().isDefined()) {
      return Optional.of(TableNames.of(truncate.tableName()));
    } else if (name.equals("InsertIntoHiveTable") && (Boolean) part(command, "overwrite")) {
      return Optional.of(TableNames.of(((CatalogTable) part(command, "table")).identifier()));
    }
    return Optional.empty();
  }

  /** A MERGE, UPDATE or DELETE with the command's condition. Its actions are not kept. */
  static Optional<String> rowChange(LogicalPlan command) {
    if (command instanceof RowLevelWrite write) {
      return rowChange(
          write.operation().command().name(),
          (LogicalPlan) write.originalTable(),
          write.condition());
    } else if (command instanceof DeleteFromTable delete) {
      return rowChange("DELETE", delete.table(), delete.condition());
    }
    String verb =
        switch (command.getClass().getName()) {
          case DELTA_COMMANDS + "MergeIntoCommand" -> "MERGE";
          case DELTA_COMMANDS + "UpdateCommand" -> "UPDATE";
          case DELTA_COMMANDS + "DeleteCommand" -> "DELETE";
          default -> "";
        };
    if (verb.isEmpty()) {
      return Optional.empty();
    }
    Object condition = part(command, "condition");
    if (condition instanceof scala.Option<?> optional) {
      condition = optional.isDefined() ? optional.get() : Literal.TrueLiteral();
    }
    return rowChange(verb, (LogicalPlan) part(command, "target"), (Expression) condition);
  }

  private static Optional<String> rowChange(String verb, LogicalPlan table, Expression condition) {
    PlanWriter writer = new PlanWriter();
    Select target = writer.select(table);
    if (!writer.readsTable()) {
      return Optional.empty();
    }
    Select source =
        writer.unknownRows(
            asJava(condition.references().toSeq()).stream()
                .filter(column -> !target.columns.containsKey(column.exprId()))
                .toList());
    target.columns.putAll(source.columns);
    target.where(writer.terms(target).conjuncts(condition));
    return Optional.of(
        switch (verb) {
          case "MERGE" ->
              "MERGE INTO %s USING %s ON %s WHEN MATCHED THEN UPDATE SET *"
                  .formatted(target.from(), source.from(), target.condition());
          case "UPDATE" -> "UPDATE " + target.from() + " SET *" + target.whereClause();
          default -> "DELETE FROM " + target.from() + target.whereClause();
        });
  }

  /** A part of a command whose class may not be on the class path. */
  private static Object part(LogicalPlan command, String name) {
    try {
      return command.getClass().getMethod(name).invoke(command);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(command.nodeName() + " has no " + name, e);
    }
  }
}
