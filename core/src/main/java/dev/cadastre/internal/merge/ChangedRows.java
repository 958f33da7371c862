package dev.cadastre.internal.merge;

import dev.cadastre.internal.table.TableFile;
import java.util.List;

/**
 * The rows that a merge changes, in temporary tables whose columns are named after their ids.
 *
 * @param files the files that the positions in {@code changed} point into
 * @param changed {@code pos}, {@code deleted}, {@code moved} and, for an update, the ids of the
 *     columns that it changes, in {@code differs}, and the new row; a row has moved when its
 *     partition or its place in the layout may differ
 * @param emptied files that lose every row, which were not read row by row
 * @param considered the files that could not be ruled out
 */
public record ChangedRows(
    List<TableFile> files,
    String changed,
    String inserted,
    List<TableFile> emptied,
    long emptiedRows,
    long unchanged,
    List<TableFile> considered,
    Candidates candidates) {}
