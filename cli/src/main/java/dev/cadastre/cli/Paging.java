package dev.cadastre.cli;

import static dev.cadastre.CadastreException.failure;

import dev.cadastre.Report;
import dev.cadastre.TableFailure;
import dev.cadastre.TableStatus;
import dev.cadastre.cli.output.Console;
import java.util.ArrayList;
import java.util.List;

/** What {@code status --check} makes of a status. */
final class Paging {
  private Paging() {}

  /** Gives one error for each thing that is worth paging a person, and returns the exit code. */
  static int check(Report status, Console console) {
    List<String> alerts = new ArrayList<>();
    for (TableFailure table : status.all(TableFailure.class)) {
      alerts.add(table.table() + " is unreadable. " + table.message());
    }
    for (TableStatus table : status.all(TableStatus.class)) {
      table.alerts().forEach(alert -> alerts.add(table.table() + ": " + alert + "."));
    }
    alerts.forEach(alert -> console.fail(failure(alert)));
    return alerts.isEmpty() ? 0 : Console.FAILURE;
  }
}
