// What Python sends: page.py writes the catalog, api.py the responses, and views/plots.py the plots.

export type Point = [number, number];
export type Size = { width: number; height: number; em: number };
export type Options = Record<string, string>;
export type LabEvent = { set: string; text: string } | { press: string } | { drag: Point[] };
export type Dispatch = (event: LabEvent) => void;
export type LabRequest = { view: string; options: Options; events: LabEvent[] };
export type Transport = (request: LabRequest) => Promise<LabResponse>;
export type Palette = Record<string, [light: string, dark: string]>;
export type Catalog = { isStatic: boolean; palette: Palette; views: View[] };
export type BinaryArray = { base64: string; shape: number[] };
export type Part = { text?: string; key?: string; value?: unknown; rows?: string[][] };

export interface View {
  name: string;
  title: string;
  isDraggable: boolean;
  controls: Control[];
  lessons: [Lesson, ...Lesson[]];
  defaultResponse: LabResponse | null;
}

export interface Control {
  key: string;
  label: string;
  labels?: Options;
  buttons: string[];
  span?: [min: number, max: number, step: number] | null;
}

/** `model`, `explanation` and `formulas` are HTML. */
export interface Lesson {
  needs: Record<string, string | boolean>;
  model: string;
  explanation: string;
  formulas: string;
  question: string;
  locks: string[];
}

export interface LabResponse {
  options: Options;
  /** The text of each applicable control, by key. */
  values: Options;
  errors: Options;
  notices: string[];
  verdict?: string;
  result?: { statements: Part[][]; plots: (Plot | ImageGrid)[]; disabledButtons: string[] };
}

export interface Axis {
  label: string;
  limits: Point | null;
  is_log: boolean;
  ticks: Record<string, string> | null;
}

export interface Trace {
  x: BinaryArray;
  y: BinaryArray;
  color: string;
  label: string;
  style: string;
  size: number;
}

export interface Plot {
  title: string;
  x: Axis;
  y: Axis;
  traces: Trace[];
  has_equal_scales: boolean;
}

export interface ImageGrid {
  title: string;
  images: BinaryArray;
  column_count: number;
  captions: string[];
  guide_box: [left: number, top: number, right: number, bottom: number] | null;
}
