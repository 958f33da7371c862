/** Query logs as files of statements. */
@NullMarked
package dev.cadastre.internal.workload.log;

import org.jspecify.annotations.NullMarked;
