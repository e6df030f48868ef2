/** In a pod, the outpost and the first process tell each other things by files in this folder. */
export const POD_FOLDER = "/roost";
/** The outpost makes it at each heartbeat that is answered. */
export const ALIVE_FILE = `${POD_FOLDER}/alive`;
/** The first process makes it when Kubernetes is about to end the pod. */
export const LEAVING_FILE = `${POD_FOLDER}/leaving`;
