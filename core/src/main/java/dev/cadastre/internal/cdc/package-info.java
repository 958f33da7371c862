/** Applies change data: files, events and staging tables. */
@NullMarked
package dev.cadastre.internal.cdc;

import org.jspecify.annotations.NullMarked;
