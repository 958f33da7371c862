/** Parses the shells of SQL statements, and turns them into operations. */
@NullMarked
package dev.cadastre.internal.sql;

import org.jspecify.annotations.NullMarked;
