/** What Cadastre keeps in the properties and file names of a table of any format. */
@NullMarked
package dev.cadastre.internal.table.state;

import org.jspecify.annotations.NullMarked;
