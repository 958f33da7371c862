/** What a table of any format is, and what a commit to one is. */
@NullMarked
package dev.cadastre.internal.table;

import org.jspecify.annotations.NullMarked;
