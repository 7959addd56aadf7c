// What a dashboard's JSON may hold, from the types that Grafana generates from its CUE schemas.

import type { Dashboard, DataQuery, FieldConfig, Panel, RowPanel } from "@grafana/schema";
import type * as stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen.js";
import type * as chart from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen.js";

// In JSON, a member of an enum is its value.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

// The Prometheus data source's fields are not in the package. test_up.py runs the queries.
type Target = DataQuery & { expr: string; instant: boolean; range: boolean; legendFormat?: string; interval?: string };

// Grafana gives a panel's missing options their defaults.
type PanelOf<Type, Options, Custom> = Omit<Panel, "type" | "options" | "fieldConfig" | "targets"> & {
  type: Type;
  options: Partial<Options>;
  targets: Target[];
  fieldConfig: { defaults: Omit<FieldConfig, "custom"> & { custom?: Custom }; overrides: [] };
};

export type DashboardJson = Json<
  Omit<Dashboard, "panels"> & {
    panels: (PanelOf<"stat", stat.Options, never> | PanelOf<"timeseries", chart.Options, chart.FieldConfig> | RowPanel)[];
  }
>;
