package dev.cadastre;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.lang.syntax.ArchRuleDefinition;
import java.util.List;
import org.apache.iceberg.io.FileIO;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final List<String> TOP_DOWN =
      List.of(
          "sql",
          "advise",
          "maintain",
          "merge",
          "adopt",
          "optimize",
          "load",
          "query",
          "workload",
          "plan",
          "table",
          "engine",
          "layout",
          "text");
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.cadastre");

  @Test
  void importsRunOneWay() {
    for (int i = 1; i < TOP_DOWN.size(); i++) {
      String[] above =
          TOP_DOWN.subList(0, i).stream()
              .map(name -> "dev.cadastre.internal." + name + "..")
              .toArray(String[]::new);
      ArchRuleDefinition.noClasses()
          .that()
          .resideInAPackage("dev.cadastre.internal." + TOP_DOWN.get(i) + "..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(above)
          .check(CLASSES);
    }
  }

  @Test
  void storedFilesAreDeletedOnlyByTheGate() {
    ArchRuleDefinition.noClasses()
        .that()
        .haveNameNotMatching(".*\\.table\\.(Deletions.*|Storage|LakeFileIO)")
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "it deletes from storage",
                access ->
                    access.getTargetOwner().isAssignableTo(FileIO.class)
                        && access.getName().startsWith("delete")))
        .check(CLASSES);
  }

  @Test
  void layoutsKnowNoFileAndNoTableFormat() {
    ArchRuleDefinition.noClasses()
        .that()
        .resideInAPackage("..internal.layout..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache..", "org.duckdb..", "java.sql..", "java.nio.file..")
        .check(CLASSES);
  }
}
