import type { components, operations } from "./api.generated";

/** The schema calls a field with a default optional, but the hub always sends it. */
type Whole<T> = T extends object ? { [Field in keyof T]-?: Whole<T[Field]> } : T;
type Json<T> = T extends { content: { "application/json": infer Body } } ? Body : never;
type Schemas = Whole<components["schemas"]>;

export type Operation = keyof operations;
export type Input<Name extends Operation> = Json<operations[Name]["requestBody"]>;
export type Output<Name extends Operation> = Whole<Json<operations[Name]["responses"][200]>>;

export type State = Schemas["State"];
export type Member = Schemas["Member"];
export type Project = Schemas["Project"];
export type Issue = Schemas["Issue"];
export type Comment = Schemas["Comment"];
export type Run = Schemas["Run"];
export type Runner = Schemas["Runner"];
export type Request = Schemas["Request"];
export type LimitInForce = Schemas["LimitInForce"];
export type Usage = Schemas["Usage"];
export type RunEvent = Schemas["EventPage"]["events"][number];
export type Status = Issue["status"];
export type Priority = Issue["priority"];
export type OtherVersion = Schemas["OtherVersion"];
